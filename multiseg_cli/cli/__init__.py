"""The Click commands: parse, call, print."""
