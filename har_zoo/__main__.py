from har_zoo.cli import main

main()
