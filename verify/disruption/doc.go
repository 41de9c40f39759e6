// Package disruption compares package disruption with Kubernetes' disruption
// controller and with the API server's eviction endpoint. It holds only tests.
package disruption
