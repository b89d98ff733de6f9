package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"bellwether/internal/seeder/api/apitest"
	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
)

var began = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

func reshare(post, source, target string, after time.Duration, tags ...string) step.Record {
	return step.Record{Cascade: post, Source: source, Target: target, SourceTime: step.NoTime, TargetTime: step.At(began.Add(after)), Tags: tags}
}

// chatter is four days of posts that pass from account to account, with handles, texts, tags and a ring.
func chatter(random *rand.Rand) (records []step.Record) {
	for i := range 100 {
		post, holders := fmt.Sprint("post-", i), []string{fmt.Sprint("user-", random.IntN(1+random.IntN(12)))}
		at, tag := time.Duration(i)*time.Hour*96/100, []string{"Sport", "kites", "news"}[i%3]
		for range 3 + random.IntN(15) {
			at += time.Duration(1+random.IntN(900)) * time.Second
			r := reshare(post, holders[random.IntN(1+random.IntN(len(holders)))], fmt.Sprint("user-", random.IntN(300)), at, tag)
			if !slices.Contains(holders, r.Target) {
				r.SourceName, r.Text = r.Source+".example", "about "+tag
				records = append(records, r)
				holders = append(holders, r.Target)
			}
		}
		for member := 0; i%5 == 0 && member < 4; member++ {
			records = append(records, reshare(post, holders[0], fmt.Sprint("member-", member), at+time.Duration(member)*time.Second, tag))
		}
	}
	return records
}

func stepsFile(t *testing.T, records []step.Record) string {
	var lines []byte
	for _, r := range records {
		lines = append(r.AppendJSON(lines), '\n')
	}
	return kafkatest.File(t, lines)
}

// run returns what a command prints, or its last words if it fails.
func run(t *testing.T, args ...string) (out string, ok bool) {
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "bellwether", args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return stderr.String(), false
	}
	return string(stdout), true
}

// withoutService drops what only a service has, and the last digits, which depend on the order of a sum.
func withoutService(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range strings.FieldsSeq("version previous_version computed_at refresh_seconds settings topic_id offsets entered left since basis nearest " +
			"made_at source profile_url post_url") {
			delete(v, key)
		}
		for key := range v {
			v[key] = withoutService(v[key])
		}
	case []any:
		for i := range v {
			v[i] = withoutService(v[i])
		}
	case float64:
		return math.Round(v*1e4) / 1e4
	}
	return value
}

func normalised(out string) string {
	var value any
	if json.Unmarshal([]byte(out), &value) != nil {
		return out
	}
	text, _ := json.MarshalIndent(withoutService(value), "", " ")
	return string(text)
}

func TestFilesAndASeederGiveTheSameAnswers(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(23, 1))
	records, p := chatter(random), apitest.Start(t, "")
	p.Send(records)
	files := []string{stepsFile(t, records), "--k", "3", "--views", "{sport: {tags: sport, k: 2}}"}
	costs := kafkatest.File(t, []byte("id,cost\nuser-0,5\n@user-1.example,3\nuser-2,2\nuser-3,2\nnobody,1\n"))
	questions := []string{
		"rank", "explain --id @user-0.example", "post --id post-30", "trends --limit 5", "rings", "rings --min-accounts 2 --window 10m", "communities",
		"activity", "activity --of user-1,#kites,@nobody --from 36h", "plan --budget 7 --costs " + costs, "report --from 2025-03-02 --to 2025-03-03",
	}
	for round := range 3 {
		for _, question := range questions {
			args := strings.Fields(question + " --format json")
			if round > 0 { // the first asks for what a seeder keeps
				at := began.Add(48*time.Hour + time.Duration(random.IntN(48*3600))*time.Second).Format(time.RFC3339)
				narrower := [][]string{{"--view", "sport"}, {"--tag", "#SPORT"}, {"--at", at}}
				for i, choice := 0, 1+random.IntN(7); i < len(narrower); i++ {
					if choice>>i&1 == 1 {
						args = append(args, narrower[i]...)
					}
				}
			}
			want, ok := run(t, slices.Concat(args, files)...)
			if !ok {
				t.Fatalf("%q: %s", args, want)
			}
			seedtest.Await(t, func() error { // the findings follow the set
				got, _ := run(t, append(args, "--url", p.Server.URL())...)
				return firstDifference(args, normalised(got), normalised(want))
			})
		}
	}
	for _, question := range []string{"graph --nodes 20 --tag kites", "post --id post-30 --format csv", "activity --of #news", "rings --format ignore"} {
		args := strings.Fields(question)
		want, _ := run(t, slices.Concat(args, files)...)
		got, _ := run(t, append(args, "--url", p.Server.URL())...)
		if err := firstDifference(args, got, want); err != nil || len(want) < 20 {
			t.Errorf("%v in %q", err, want)
		}
	}
	for _, question := range []string{"rank", "rank --tag kites", "trends", "explain --id user-0"} {
		for _, source := range [][]string{files, {"--url", p.Server.URL()}} {
			if out, ok := run(t, slices.Concat(strings.Fields(question+" --at 2025-03-09"), source)...); ok || !strings.Contains(out, "a forecast from then ends at 2025-03-05T1") {
				t.Errorf("%s of %s, days after the last step, gives %s", question, source[0], out)
			}
		}
	}
	out, _ := exec.CommandContext(t.Context(), "bellwether", "activity", "--of", "user-1,nobödy", "--format", "csv", "--url", p.Server.URL()).CombinedOutput()
	if !strings.Contains(string(out), "that no step names: nobödy.\nas of 2025-03-05T") {
		t.Errorf("beside a seeder's CSV there is no word of its time, or of an unknown entry: %s", out)
	}
}

func firstDifference(args []string, got, want string) error {
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			around := func(text string) string { return text[max(0, i-150):min(len(text), i+150)] }
			return fmt.Errorf("%q: the seeder has %q, and the file %q", args, around(got), around(want))
		}
	}
	return nil
}

func TestANewSeederKnowsWhichStepsItLacks(t *testing.T) {
	t.Parallel()
	records, p := chatter(rand.New(rand.NewPCG(23, 2))), apitest.Start(t, "")
	ask := func(question string) (string, bool) {
		p.StopSeeder()
		p.Settings.DataDir = t.TempDir()
		p.StartSeeder()
		p.Send()
		return run(t, append(strings.Fields(question), "--url", p.Server.URL())...)
	}
	p.Send(records)
	const question = "report --from 2025-03-02 --to 2025-03-03 --format json"
	want, _ := run(t, append(strings.Fields(question), stepsFile(t, records), "--k", "3", "--views", "{sport: {tags: sport, k: 2}}")...)
	got, _ := ask(question)
	if err := firstDifference([]string{question}, normalised(got), normalised(want)); err != nil {
		t.Error(err)
	}
	latest, _ := p.Latest("all")
	if out, _ := run(t, "rank", "--at", "2025-03-03", "--format", "json", "--url", p.Server.URL()); !strings.Contains(out, `"`+latest.Settings+`"`) {
		t.Errorf("a past set has other settings than %s: %.400s", latest.Settings, out)
	}
	p.Send([]step.Record{reshare("later", "user-0", "user-1", 30*24*time.Hour)})
	if out, ok := ask("activity --from 2025-03-02 --to 2025-03-03"); ok || !strings.Contains(out, "no longer held") {
		t.Errorf("a period that has expired gives %s", out)
	}
}
