package lim_test

import (
	"fmt"

	"bellwether/pkg/lim"
)

// Accounts 0 and 1 share one audience, so the second seed is 2, though it reaches fewer.
func Example() {
	var g lim.Graph
	for _, fan := range []lim.Account{10, 11, 12} {
		g.Set(fan, 1, []lim.Edge{{From: 0, Strength: 0.6}, {From: 1, Strength: 0.4}})
	}
	g.Set(13, 1, []lim.Edge{{From: 2, Strength: 0.7}})
	show := func() {
		for _, seed := range g.Solve(lim.Query{K: 2}).Seeds {
			fmt.Printf("%d gains %.2f\n", seed.Account, seed.Gain)
		}
	}
	show()

	fmt.Println("13 now passes things on to 14:")
	g.Set(14, 1, []lim.Edge{{From: 13, Strength: 0.5}})
	show()
	// Output:
	// 0 gains 1.80
	// 2 gains 0.70
	// 13 now passes things on to 14:
	// 0 gains 1.80
	// 2 gains 1.05
}

// Gains values any list of accounts, each on top of those before it.
func ExampleGraph_Gains() {
	var g lim.Graph
	g.Set(2, 1, []lim.Edge{{From: 0, Strength: 0.5}, {From: 1, Strength: 0.5}})
	fmt.Println(g.Gains([]lim.Account{0, 1}))
	// Output: [0.5 0.25]
}
