from tonelark_clients.cli import main

if __name__ == "__main__":
    main()
