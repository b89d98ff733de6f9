package config

// Ingest holds the settings of the ingester.
type Ingest struct {
	Topic   string `default:"diffusion-steps" help:"Topic to read steps from."`
	Group   string `default:"bellwether" help:"Consumer group. Ingesters in one group share the partitions."`
	DataDir string `default:"data/ingest" help:"Directory of the store."`

	Decay  Decay  `embed:"" group:"Votes"`
	Kafka  Kafka  `embed:"" group:"Kafka"`
	Server Server `embed:"" group:"HTTP" set:"listen=127.0.0.1:7070"`
}
