"""A stand-in for Excel: pyOpenVBA's interpreter and workbook model, and what those lack.

It runs the built add-in's VBA, and answers xlwings' real Windows engine. It is not Excel.
"""
