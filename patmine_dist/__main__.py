from patmine_dist.cli.app import main

main()
