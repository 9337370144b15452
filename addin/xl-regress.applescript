-- Excel for Mac starts Python through this. The program is fixed, and the request is only ever an argument.
on startPython(request)
	set python to {{PYTHON}}
	try
		do shell script "test -x " & quoted form of python
	on error
		return "Excel cannot start " & python & ". Python has moved."
	end try
	set work to quoted form of python & " {{ARGUMENTS}} " & quoted form of request
	set warning to "display alert \"Python stopped.\" message \"For the cause and the cure, run this in a terminal: xl-regress addin doctor\""
	do shell script "cd /; (" & work & " || /usr/bin/osascript -e " & quoted form of warning & ") >/dev/null 2>&1 &"
	return ""
end startPython
