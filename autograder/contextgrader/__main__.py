from contextgrader.cli import main

main(prog_name="contextlab")
