// Package sim runs setpoint's decision functions in closed loops against a
// modelled cluster, to show what a configuration will do before production
// does. A run reads no clock, and the same input gives the same result.
//
//   - [RunPool] runs a warm pool through a [PoolScenario].
//   - [PoolAtEqualCost] gives the Fixed policy as many idle pods as another
//     run used, for a fair comparison.
//   - [RunHPA] runs an autoscaler through an [HPAScenario], and splits its lag
//     into causes.
//   - [Replay] runs an autoscaler over recorded metric values.
package sim
