from sifted.cli import main

main()
