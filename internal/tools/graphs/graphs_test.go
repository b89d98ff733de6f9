package graphs

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bellwether/config"
	"bellwether/internal/evaluate/diffusion"
)

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// describe loads a graph and lists its edges, or gives the error.
func describe(t *testing.T, place string, o Options) string {
	g, err := Load(t.Context(), place, o, io.Discard)
	if err != nil {
		return err.Error()
	}
	var edges []string
	for e := range g.All {
		edges = append(edges, fmt.Sprintf("%s>%s:%v", g.Names[e.Source], g.Names[e.Target], e.P))
	}
	return strings.Join(edges, " ")
}

func TestEveryWayToSaveAnEdgeListGivesTheSameGraph(t *testing.T) {
	const plain = "1 2\n1 3\n2 3\n"
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = io.WriteString(zipper, plain)
	_ = zipper.Close()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, text := range map[string]string{
		"plain":            plain,
		"SNAP":             "# Directed graph (each unordered pair of nodes is saved once)\r\n# FromNodeId\tToNodeId\r\n1\t2\r\n1\t3\r\n2\t3\r\n",
		"KONECT":           "% asym unweighted\n1 2\n1 3\n2 3",
		"NetworkX":         "1 2 {}\n1 3 {}\n2 3 {}\n",
		"Excel":            "\ufeffSource;Target\r\n1;2\r\n1;3\r\n2;3\r\n;\r\n",
		"Excel's hint":     "sep=;\n1;2\n1;3\n2;3\n",
		"pandas":           ",source,target\n0,1,2\n1,1,3\n2,2,3\n",
		"R":                "\"\",\"from\",\"to\"\n\"1\",1,2\n\"2\",1,3\n\"3\",2,3\n",
		"columns swapped":  "follower,followee\n2,1\n3,1\n3,2\n",
		"unknown headings": "node_1,node_2\n1,2\n1,3\n2,3\n",
		"joined":           "source,target\n1,2\nsource,target\n1,3\n2,3\n",
		"old Mac":          "1,2\r1,3\r2,3\r",
		"typed":            "  2   3\n\n1 3 \n1\t2\n1 2\n3 3\n",
		"gzip":             zipped.String(),
		"UTF-16":           wide,
	} {
		if got := describe(t, save(t, text), Options{}); got != "1>2:1 1>3:0.5 2>3:0.5" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestProbabilitiesAndDirections(t *testing.T) {
	for _, c := range []struct {
		text string
		o    Options
		want string
	}{
		{"a b 0.25\nc b 1e-1\n", Options{}, "a>b:0.25 c>b:0.1"},
		{"source;target;p\na;b;0,25\n", Options{}, "a>b:0.25"},
		{"a b 7\nc b 1\n", Options{Probabilities: Weighted}, "a>b:0.5 c>b:0.5"},
		{"a b 7\n", Options{Probabilities: "0.01"}, "a>b:0.01"},
		{"# Undirected graph\na b\nb a\n", Options{}, "b>a:1 a>b:1"},
		{"# Undirected graph\na b\n", Options{Undirected: new(false)}, "a>b:1"},
		{"a b 0.3\n", Options{Undirected: new(true)}, "b>a:0.3 a>b:0.3"},
		{"source,target\n#a,'=b\n007,7\n", Options{}, "007>7:1 #a>=b:1"},
	} {
		if got := describe(t, save(t, c.text), c.o); got != c.want {
			t.Errorf("%q: got %s; want %s", c.text, got, c.want)
		}
	}
}

func TestBadEdgeListsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "holds no edges",
		"1 2\n3\n":                           "line 2: an edge needs a source and a target",
		"1 2 0.5\n2 3 1700000000\n":          `line 2: "1700000000" is not a probability`,
		"1 2 NaN\n":                          `line 1: "NaN" is not a probability`,
		"1 2\n2 3\n3 4 0.5\n":                "line 3: it has a probability, and the rows above have none",
		"1 2 1\n2 3 1\n":                     "every weight is 1",
		"1 2 0.5\n1 2 0.6\n":                 `from "1" to "2" is given both`,
		"1,9.06E+17\n":                       "rounded an id",
		"a,b\n\"c,d\ne,f\n":                  "line 2: a quote opens",
		"1 2\n" + strings.Repeat("x", 9<<20): "line 2: the record is over the limit of 8 MiB",
	} {
		if got := describe(t, save(t, text), Options{}); !strings.Contains(got, want) {
			t.Errorf("%.30q: got %s; want %s", text, got, want)
		}
	}
}

func TestACountOfAccountsAndEdgesIsNoEdge(t *testing.T) {
	var edges strings.Builder
	for u := range 100 {
		fmt.Fprintln(&edges, u, u+1)
	}
	if g, err := Load(t.Context(), save(t, "101 100\n"+edges.String()), Options{}, io.Discard); err != nil || g.Edges() != 100 {
		t.Errorf("got %v, %v", g, err)
	}
}

func TestEveryListOfSeedsReadsAlike(t *testing.T) {
	g, err := Load(t.Context(), save(t, "source,target\n17,Ada L\n=b,17\n"), Options{}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	places := []string{"=b,17,Ada L,17"}
	for _, text := range []string{"=b\n17\nAda L\n", "\ufeffid\r\n'=b\r\n17\r\nAda L\r\n", `["=b", 17, "Ada L"]`, "# ours\n=b\n\n17\n\"Ada L\""} {
		places = append(places, save(t, text))
	}
	for _, format := range []string{"json", "csv"} {
		var out strings.Builder
		seeds := []diffusion.Seed{{Account: 1, Gain: 3}, {Account: 0, Gain: 1e-5}, {Account: 2}}
		if err := g.Result(diffusion.Options{}, seeds).Write(&out, io.Discard, format); err != nil {
			t.Fatal(err)
		}
		places = append(places, save(t, out.String()))
	}
	for i, place := range places {
		if known, unknown, err := g.Seeds(t.Context(), place, config.Secret{}); !slices.Equal(known, []uint32{1, 0, 2}) || unknown != nil || err != nil {
			t.Errorf("list %d: got %v, %q, %v", i, known, unknown, err)
		}
	}
}

func TestAPrintedTableIsNoListOfSeeds(t *testing.T) {
	g := &Graph{Graph: diffusion.New(2, nil), Names: []string{"1", "2"}}
	var out strings.Builder
	if err := g.Result(diffusion.Options{}, []diffusion.Seed{{Account: 1, Gain: 1}}).Write(&out, io.Discard, "table"); err != nil {
		t.Fatal(err)
	}
	if known, _, err := g.Seeds(t.Context(), save(t, out.String()), config.Secret{}); !strings.Contains(fmt.Sprint(err), "--format csv or json") {
		t.Errorf("got %v, %v", known, err)
	}
}

func TestASeederGivesItsGraphAndSeeds(t *testing.T) {
	seeder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer open-sesame":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Query().Get("view") == "gone":
			http.Error(w, `{"error":"no such view"}`, http.StatusNotFound)
		case r.URL.Path == "/v1/snapshot":
			fmt.Fprint(w, "source,target,p\na,b,1\nb,c,1\n")
		case r.URL.Path == "/v1/seeds":
			fmt.Fprint(w, `{"seeds":[{"id":"b"},{"id":"z"}]}`)
		}
	}))
	defer seeder.Close()
	token, err := config.Server{TokenFile: save(t, "open-sesame\n")}.Token()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"": "a>b:1 b>c:1", "/?view=gone": "no such view", "/edges.txt": "download any other file first"} {
		if got := describe(t, seeder.URL+path, Options{Token: token}); !strings.Contains(got, want) {
			t.Errorf("%q: got %s; want %s", path, got, want)
		}
	}
	if got := describe(t, seeder.URL, Options{}); !strings.Contains(got, "wants its token") {
		t.Errorf("with no token: got %s", got)
	}
	g := Graph{Names: []string{"a", "b"}}
	if known, unknown, err := g.Seeds(t.Context(), seeder.URL, token); !slices.Equal(known, []uint32{1}) || !slices.Equal(unknown, []string{"z"}) {
		t.Errorf("got %v, %q, %v", known, unknown, err)
	}
}
