package lim

// cell is a search's state for one account. Rows read cells at random, so all that they need is together.
type cell struct {
	perEntry float64 // turns an entry of a row into φ(u,v)
	left     float64 // w_v·(1 − φ(S,v)), the weight not yet reached
}

// cells holds every account's. In a sparse graph a search changes few of them, so the next resets only those.
type cells struct {
	all []cell
	// changed lists the accounts whose cells are not as a search starts with them, unless they are too many.
	changed []Account
	listed  bool
}

func (c *cells) noteChanged(accounts ...Account) {
	c.listed = c.listed && 8*(len(c.changed)+len(accounts)) < len(c.all)
	if c.listed {
		c.changed = append(c.changed, accounts...)
	}
}

// resetCells readies them for a search without a forecast.
func (g *Graph) resetCells() {
	c := &g.cells
	reset := func(v Account) { c.all[v] = cell{g.scale[v] / float64(one), g.weight[v]} }
	if c.listed {
		for _, v := range c.changed {
			reset(v)
		}
	} else {
		for v := range Account(len(c.all)) {
			reset(v)
		}
	}
	c.changed, c.listed = c.changed[:0], true
}
