"""``python -m multiseg_cli``."""

from multiseg_cli.cli import main

if __name__ == "__main__":
    main(prog_name="multiseg")
