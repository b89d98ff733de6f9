package e2e_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
	"bellwether/pkg/step"
)

func TestEveryRemovalIsPublishedAcrossKills(t *testing.T) {
	t.Parallel()
	const rounds, each = 4, 200
	p := newPipeline(t, kafkatest.New(t), 4)
	ingester := p.ingester().start()
	for round := range rounds {
		seedtest.Await(t, ingester.ready)
		for i := range each {
			p.send(step.Record{Op: step.OpDelete, Cascade: fmt.Sprint(round*each + i)})
		}
		ingester.kill()
		ingester.start()
	}
	kafkatest.Eventually(t, "every removal is on its topic", func() bool {
		var written int64
		for _, end := range p.Ends(p.topic + ".removals") {
			written += end
		}
		posts := map[string]bool{}
		for _, record := range p.Read(p.topic+".removals", int(written)) {
			posts[string(record.Key)] = true
		}
		return len(posts) == rounds*each
	})
}

// holds reports whether any file under a directory has some text.
func holds(dir, text string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // files come and go meanwhile
		data, _ := os.ReadFile(path)
		found = found || bytes.Contains(data, []byte(text))
		return nil
	})
	return found
}

func TestASeederThatWasDownLearnsOfRemovalsWithoutASnapshot(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, kafkatest.New(t), 4)
	ingester, seeder := p.startBoth()
	steps := seedtest.Steps(3000)
	for i := range 40 {
		r := &steps[len(steps)-1-i]
		r.Cascade, r.Text = []string{"at://planted.example/post/1", "planted-post"}[i%2], "planted words"
	}
	p.send(append(steps, step.Record{Op: step.OpName, Account: "planted-id", Name: "planted.example"}, step.Record{Op: step.OpHide, Account: steps[0].Source})...)
	p.agree(seeder)
	seeder.stop()
	for _, s := range []*service{ingester, seeder} {
		if !holds(s.dir, "planted words") {
			t.Fatalf("the text is not in the files of %s", s.program)
		}
	}

	p.send(seedtest.Erase("planted-id"), step.Record{Op: step.OpDelete, Cascade: "planted-post"}, step.Record{Op: step.OpUnhide, Account: steps[0].Source})
	ingester.kill()
	ingester.start()
	seeder.start()
	p.agree(seeder)
	if loaded := seeder.metric("partition_loads_total"); loaded != 0 {
		t.Errorf("%v partitions were loaded afresh", loaded)
	}
	for _, s := range []*service{ingester, seeder} {
		kafkatest.Eventually(t, "nothing planted is in the files of "+s.program, func() bool { return !holds(s.dir, "planted") })
	}
}
