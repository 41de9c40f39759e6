// Package clamp has a test with known gaps.
package clamp

func AtMost(n, limit int) int {
	if n > limit {
		n = limit
	}
	return n
}

func Between(n, low, high int) bool { return low <= n && n <= high }

func Halvings(n int) (count int) {
	for n != 1 {
		n /= 2
		count++
	}
	return count
}

func Untested(a, b int) int { return min(a, b) }
