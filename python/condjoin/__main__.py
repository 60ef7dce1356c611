from condjoin.cli import console

console()
