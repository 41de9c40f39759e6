package main

import (
	"os"
	"syscall"
)

func peakMemory(process *os.ProcessState) int64 {
	return int64(process.SysUsage().(*syscall.Rusage).Maxrss) * 1024 //nolint:unconvert // it is an int32 on 32-bit systems
}
