"""Small edits to an XML part that leave every other byte as it was."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from xml.parsers import expat

from xl_regress.errors import FileError

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

_TAG = re.compile(rb"""<[^>"']*(?:(?:"[^"]*"|'[^']*')[^>"']*)*>""")
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def escaped(text: str) -> str:
    """Text for an element or an attribute. What XML cannot hold takes the file format's _xHHHH_ form."""
    text = _UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")


def with_attribute(tag: bytes, name: str, value: object) -> bytes:
    """A start tag with the attribute set."""
    bare = re.sub(rb"""\s+%s\s*=\s*(?:"[^"]*"|'[^']*')""" % name.encode(), b"", tag)
    at = len(bare) - (2 if bare.endswith(b"/>") else 1)
    return bare[:at] + f' {name}="{value}"'.encode() + bare[at:]


@dataclass
class Node:
    """An element by its local name. Its start tag is `data[start:inside]`, and its end tag `data[close:end]`."""

    name: str
    namespace: str
    attributes: dict[str, str]
    start: int
    inside: int
    close: int = 0
    end: int = 0
    text: str = ""
    children: list["Node"] = field(default_factory=list)

    def child(self, name: str) -> "Node | None":
        return next((node for node in self.children if node.name == name), None)

    def under(self, name: str) -> list["Node"]:
        """The children of the child `name`."""
        parent = self.child(name)
        return parent.children if parent else []

    def find(self, name: str) -> "Node | None":
        """The first element of this name at any depth."""
        return self if self.name == name else next(filter(None, (c.find(name) for c in self.children)), None)

    def shape(self) -> tuple[object, ...]:
        """Equal for elements that say the same."""
        return (
            self.name,
            tuple(sorted(self.attributes.items())),
            tuple(child.shape() for child in self.children),
        )


class Markup:
    """Nodes describe the bytes as they were when `root` was read; each edit makes them out of date."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @staticmethod
    def of(text: str) -> "Markup":
        return Markup(_DECLARATION + text.encode())

    @cached_property
    def root(self) -> Node:
        parser = expat.ParserCreate(namespace_separator=" ")
        stack = [Node("", "", {}, 0, 0)]

        def start(tag: str, attributes: dict[str, str]) -> None:
            at = parser.CurrentByteIndex
            opening = _TAG.match(self.data, at)
            if not opening or self.data[at + 1] == 0:
                raise expat.ExpatError("it is not UTF-8")
            namespace, _, name = tag.rpartition(" ")
            stack.append(Node(name, namespace, attributes, at, opening.end()))
            stack[-2].children.append(stack[-1])

        def end(_: str) -> None:
            node = stack.pop()
            empty = self.data[node.inside - 2 : node.inside] == b"/>"
            node.close = node.inside if empty else parser.CurrentByteIndex
            node.end = node.inside if empty else self.data.index(b">", node.close) + 1

        def text(characters: str) -> None:
            stack[-1].text += characters

        parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text
        try:
            parser.Parse(self.data, True)
        except expat.ExpatError as error:
            raise FileError(f"A part of the workbook is damaged ({error}). Open it in Excel and save it.") from None
        return stack[0].children[0]

    def _replace(self, start: int, end: int, new: bytes) -> None:
        self.data = self.data[:start] + new + self.data[end:]
        vars(self).pop("root", None)

    def _qualified(self, elements: Iterable[str]) -> bytes:
        """Our elements have no prefix, so under a root that has one they declare their namespace."""
        root = self.root
        if not re.match(rb"<[\w.-]+:", self.data[root.start : root.inside]):
            return "".join(elements).encode()
        declare = f' xmlns="{root.namespace}"'
        return "".join(
            e if ' xmlns="' in e.partition(">")[0] else re.sub(r"^<\w+", lambda m: m[0] + declare, e) for e in elements
        ).encode()

    def add(self, parent: Node, elements: Sequence[str], first: bool = False) -> None:
        """Add children, last or first, keeping any `count` attribute true."""
        if not elements:
            return
        tag, closing = self.data[parent.start : parent.inside], self.data[parent.close : parent.end]
        if "count" in parent.attributes:
            tag = with_attribute(tag, "count", len(parent.children) + len(elements))
        if not closing:
            tag, closing = tag[:-2] + b">", b"</" + re.split(rb"[\s/]", tag[1:])[0] + b">"
        old, new = self.data[parent.inside : parent.close], self._qualified(elements)
        self._replace(parent.start, parent.end, tag + (new + old if first else old + new) + closing)

    def section(self, name: str, order: Sequence[str], empty: str | None = None) -> Node:
        """The root's child `name`, made if need be at its place in the schema's `order`."""
        if not self.root.child(name):
            before = order[: order.index(name)]
            at = max((node.end for node in self.root.children if node.name in before), default=self.root.inside)
            self._replace(at, at, self._qualified([empty or f"<{name}/>"]))
        node = self.root.child(name)
        assert node
        return node

    def remove(self, nodes: Iterable[Node]) -> None:
        for node in sorted(nodes, key=lambda node: -node.start):
            self._replace(node.start, node.end, b"")

    def set(self, node: Node, name: str, value: object) -> None:
        self._replace(node.start, node.inside, with_attribute(self.data[node.start : node.inside], name, value))
