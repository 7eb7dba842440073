"""Runs a Python script for one record after another. worker.h describes the protocol."""

import ast
import datetime
import decimal
import json
import math
import os
import sys
import traceback

NAME = "galley-script"
quote = json.encoder.encode_basestring_ascii


class Spelt(float):
    """A float that remembers its digits. Arithmetic on it gives a plain float."""

    def __new__(cls, digits):
        number = super().__new__(cls, digits)
        number.digits = str(digits)
        return number

    def __repr__(self):
        return self.digits


def encode(item):
    if isinstance(item, str):
        return quote(item)
    if isinstance(item, dict):
        entries = (quote(str(key)) + ":" + encode(each) for key, each in item.items())
        return "{" + ",".join(entries) + "}"
    if isinstance(item, (list, tuple)):
        return "[" + ",".join(map(encode, item)) + "]"
    if isinstance(item, (float, decimal.Decimal)):
        if not isinstance(item, Spelt) and not math.isfinite(item):
            raise ValueError(f"the result holds {item}")
        return str(item)
    if isinstance(item, (datetime.date, datetime.time)):
        return quote(item.isoformat())
    return json.dumps(item)


def load(code):
    tree = ast.parse(code, NAME)
    if not any(isinstance(node, ast.FunctionDef) and node.name == "main" for node in tree.body):
        around = ast.parse("def main(input): pass")
        around.body[0].body = tree.body or around.body[0].body
        tree = around
    names = {"__name__": "script"}
    exec(compile(tree, NAME, "exec"), names)
    return names["main"]


def describe(raised):
    frames = traceback.walk_tb(raised.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == NAME]
    message = str(raised)
    if isinstance(raised, SyntaxError) and raised.filename == NAME:
        lines, message = [raised.lineno], raised.msg
    message = type(raised).__name__ + (": " + message if message else "")
    return "!" + json.dumps({"line": lines[-1] if lines else None, "message": message})


def serve():
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    decode = json.JSONDecoder(parse_float=Spelt).decode

    def reply(number, line):
        replies.write(f"{number} {line}\n".encode())
        replies.flush()

    reply(0, "=null")
    main = None
    for number, line in enumerate(requests, 1):
        try:
            if main:
                answer = "=" + encode(main(decode(line.decode())))
            else:
                main, answer = load(json.loads(line)), "=null"
        except MemoryError:
            os.write(2, b"out of memory")
            os._exit(1)
        except Exception as raised:
            answer = describe(raised)
        reply(number, answer)


serve()
