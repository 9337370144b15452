from xl_regress.cli.process import console

if __name__ == "__main__":
    console()
