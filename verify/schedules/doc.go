// Package schedules searches every order in which things can happen to a small
// pool that the real pool.Step controls. It holds only tests; scripts/prove runs
// them, and docs/laws.md says what they show.
package schedules
