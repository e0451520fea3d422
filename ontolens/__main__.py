from ontolens.cli import main

main()
