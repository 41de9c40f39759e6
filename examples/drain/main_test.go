package main

func Example() {
	main()
	// Output:
	// wave 1 db-0 Stranded
	// blocked: db-1 ReplacementPending
}
