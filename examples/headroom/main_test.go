package main

func Example() {
	main()
	// Output:
	// anywhere: 12 of 12 fit
	// spread: 5 of 12 fit, then 0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn't match pod topology spread constraints.
}
