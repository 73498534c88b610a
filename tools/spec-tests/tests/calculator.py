"""Evaluates a program of specs/calculator.v, given in hexadecimal, with Python's own parser."""

import ast
import re
import sys

text = bytes.fromhex(sys.argv[1]).decode("ascii")
# Python has more than that language: other characters, longer names, signs and calls. It lacks
# leading zeros.
assert re.fullmatch(r"[a-z0-9+*/()=;-]*", text) and not re.search(r"[a-z]\w|\d[a-z]", text)
*assignments, last = re.sub(r"\b0+(?=\d)", "", text).split(";")
variables = {}


def value(node):
    match node:
        case ast.Constant():
            result = node.value
        case ast.Name():
            result = variables.get(node.id, 0)
        case ast.BinOp():
            x, y = value(node.left), value(node.right)
            results = {ast.Add: x + y, ast.Sub: x - y, ast.Mult: x * y}
            result = int(x / y) if isinstance(node.op, ast.Div) else results[type(node.op)]
        case _:
            sys.exit(1)
    assert -(2**31) <= result < 2**31
    return result


for assignment in assignments:
    letter, expression = assignment.split("=")
    assert len(letter) == 1 and letter.isalpha()
    variables[letter] = value(ast.parse(expression, mode="eval").body)
sys.stdout.buffer.write(value(ast.parse(last, mode="eval").body).to_bytes(4, "big", signed=True))
