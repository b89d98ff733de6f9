package e2e_test

import (
	"syscall"
	"testing"

	"bellwether/internal/testkit/kafkatest"
	"bellwether/internal/testkit/seedtest"
)

func TestHangUpReloadsTheViews(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, kafkatest.New(t), 4)
	_, seeder := p.startBoth()
	steps := seedtest.Steps(6000)
	p.send(steps[:5000]...)
	top := p.agree(seeder).IDs()

	// Nothing more is sent, so all that these views show comes from before they existed.
	good := map[string]string{"views": "{sport: {tags: [sport], k: 5}, others: {exclude: [" + top[0] + "], pin: [" + top[9] + "]}}"}
	p.configure(good)
	seeder.signal(syscall.SIGHUP)
	p.agreeOn("sport", seeder)
	p.agreeOn("others", seeder)

	p.configure(map[string]string{"views": "{sport: {tagz: [music]}}"})
	seeder.signal(syscall.SIGHUP)
	seeder.awaitLog("the edit is refused")
	wantText(t, seeder.log(), "tagz")
	p.configure(good)
	p.send(steps[5000:]...)
	p.agreeOn("sport", seeder)

	p.configure(map[string]string{"views": "{sport: {tags: [music]}}", "k": "7"})
	seeder.signal(syscall.SIGHUP)
	p.agreeOn("sport", seeder)
	p.agree(seeder)
	if _, err := seeder.seeds("others"); err == nil {
		t.Error("a view that was taken out is still served")
	}
	p.output.CheckChain(t, "sport", removedBy(p.sent))
}

func TestPaperModelNeedsHalfLifeOff(t *testing.T) {
	t.Parallel()
	p := newPipeline(t, kafkatest.New(t), 4)
	p.configure(map[string]string{"model": "paper"})
	p.send(seedtest.Steps(3000)...)
	ingester, seeder := p.startBoth()
	wantText(t, seeder.wait(1), "this one has 6h", "`ingest rebuild --half-life off`")

	ingester.stop()
	p.configure(map[string]string{"model": "paper", "half-life": "off"})
	ingester.operate("rebuild")
	ingester.start()
	p.agree(seeder.start())
}
