package config

// Seeder holds the settings of the seeder.
type Seeder struct {
	Model  Model  `embed:"" group:"Seeds"`
	Kafka  Kafka  `embed:"" group:"Kafka"`
	Server Server `embed:"" group:"HTTP" set:"listen=127.0.0.1:8080"`
}
