from rowcall.cli.main import main

main()
