package config

// Kafka says how to reach the cluster.
type Kafka struct {
	Brokers []string `default:"localhost:9092" help:"Kafka brokers, as HOST:PORT."`
}
