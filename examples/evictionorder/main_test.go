package main

func Example() {
	main()
	// Output:
	// cache (Burstable) uses 1.5Gi, 476Mi above its request of 1Gi; priority 0
	// script (BestEffort) uses 20Mi with no request; priority 0
	// db (Guaranteed) uses 1000Mi, within its request of 1Gi; priority 0
	// web (Burstable) uses 100Mi, within its request of 1Gi; priority 0
	// victims to free 2Gi: 3
}
