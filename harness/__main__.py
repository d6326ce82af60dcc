from harness.cli.main import console

console()
