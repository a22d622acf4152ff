// Writes a heap profile of known allocations, made through recursion and inlining.
package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
)

var kept []byte

func leaf() {
	kept = make([]byte, 1<<20)
}

func fib(n int) int {
	if n < 2 {
		leaf()
		return n
	}
	return fib(n-1) + fib(n-2)
}

func main() {
	debug.SetGCPercent(-1) // a collection would allocate under fib
	runtime.MemProfileRate = 1
	fib(5)
	runtime.GC()
	if pprof.Lookup("allocs").WriteTo(os.Stdout, 0) != nil {
		os.Exit(1)
	}
}
