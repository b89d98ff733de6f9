package backtest

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
)

// SavePlot draws accounts reached against k, in the format that the path's extension names.
func (r Report) SavePlot(path string) error {
	plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"}
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = "Seeds, k", fmt.Sprintf("Accounts reached, summed over %d cuts", len(r.Cuts))
	p.Legend.Top, p.Legend.Left = true, true
	for i, m := range r.Methods {
		points := plotter.XYs{{}}
		for k, point := range m.Curve {
			points = append(points, plotter.XY{X: float64(k + 1), Y: float64(point.Accounts)})
		}
		line, err := plotter.NewLine(points)
		if err != nil {
			return err
		}
		line.Color, line.Dashes, line.Width = plotutil.DarkColors[i%7], plotutil.Dashes(i/7*2), 1.3
		if m.Name == Baseline {
			line.Color, line.Width = color.Black, 2
		}
		p.Add(line)
		p.Legend.Add(m.Name, line)
	}
	return p.Save(560, 360, path)
}
