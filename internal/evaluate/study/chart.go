package study

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Chart draws lines or, if it has categories, a dot and its interval for each series in each.
type Chart struct {
	Title, X, Y string
	Categories  []string // a point's X is then its place among these
	Series      []Series
}

// Series is named points. Those whose Y is not finite are left out.
type Series struct {
	Name   string
	Colour int // a place in the palette
	Points []Point
}

// Point is a value, give or take a margin.
type Point struct{ X, Y, Margin float64 }

var palette = []color.RGBA{
	{0xd9, 0x8a, 0x00, 0xff}, {0x2f, 0x6f, 0xe0, 0xff}, {0xdc, 0x4a, 0x3d, 0xff}, {0x0f, 0x9b, 0x82, 0xff},
	{0x84, 0x55, 0xd9, 0xff}, {0x45, 0x52, 0x6b, 0xff}, {0xd3, 0x47, 0x9a, 0xff}, {0x6b, 0x9a, 0x1c, 0xff},
}

func (s Series) colour() color.RGBA { return palette[s.Colour%len(palette)] }

func (s Series) css() string {
	c := s.colour()
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// plotPoints is points as gonum's plotters read them.
type plotPoints []Point

func (m plotPoints) Len() int                        { return len(m) }
func (m plotPoints) XY(i int) (x, y float64)         { return m[i].X, m[i].Y }
func (m plotPoints) YError(i int) (down, up float64) { return m[i].Margin, m[i].Margin }

func (c Chart) plotPoints(series int) (m plotPoints) {
	for _, p := range c.Series[series].Points {
		if math.IsNaN(p.Y) || math.IsInf(p.Y, 0) {
			continue
		}
		if math.IsNaN(p.Margin) {
			p.Margin = 0
		}
		if c.Categories != nil { // side by side, so that intervals do not hide one another
			p.X += 0.6 * ((float64(series)+0.5)/float64(len(c.Series)) - 0.5)
		}
		m = append(m, p)
	}
	return m
}

func (c Chart) draw(p *plot.Plot, series int) error {
	m := c.plotPoints(series)
	colour := c.Series[series].colour()
	if len(m) == 0 {
		return nil
	}
	line, dots, err := plotter.NewLinePoints(m)
	if err != nil {
		return err
	}
	line.Color, line.Width = colour, 1.4
	dots.GlyphStyle = draw.GlyphStyle{Color: colour, Radius: 2, Shape: draw.CircleGlyph{}}
	if c.Categories == nil {
		p.Add(line, dots)
		return nil
	}
	bars, err := plotter.NewYErrorBars(m)
	if err != nil {
		return err
	}
	bars.Color, bars.CapWidth = colour, 0
	p.Add(bars, dots)
	return nil
}

// ticks are round numbers that include 0, which gonum's own need not.
func ticks(least, most float64) (all []plot.Tick) {
	step := math.Pow(10, math.Floor(math.Log10((most-least)/6)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (most-least)/step > 6 {
			step *= factor
		}
	}
	for i := int(math.Ceil(least / step)); float64(i)*step <= most; i++ {
		all = append(all, plot.Tick{Value: float64(i) * step, Label: strconv.FormatFloat(float64(i)*step, 'f', -1, 32)})
	}
	return all
}

func (c Chart) svg() (template.HTML, error) {
	p := plot.New()
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{0xd0}
	p.Add(grid)
	for series := range c.Series {
		if err := c.draw(p, series); err != nil {
			return "", err
		}
	}
	p.X.Label.Text, p.Y.Label.Text = c.X, c.Y
	p.X.Min, p.Y.Min, p.Y.Max = min(0, p.X.Min), min(0, p.Y.Min), max(0, p.Y.Max)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Tick.Marker = plot.TickerFunc(ticks)
		axis.Label.TextStyle.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9}
		axis.Tick.Label.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 8}
	}
	if c.Categories != nil {
		p.NominalX(c.Categories...)
		p.X.Min, p.X.Max = -0.5, float64(len(c.Categories))-0.5
		if len(strings.Join(c.Categories, "")) > 40 {
			p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign = math.Pi/6, draw.XRight
		}
	}
	canvas := vgsvg.New(270, 200)
	text := new(strings.Builder)
	p.Draw(draw.New(canvas))
	_, err := canvas.WriteTo(text)
	// The canvas escapes all text. Its XML prologue has no place in HTML.
	return template.HTML(text.String()[max(0, strings.Index(text.String(), "<svg")):]), err
}
