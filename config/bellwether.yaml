# One file for ingest, seeder and bellwether: pass it with --config or BELLWETHER_CONFIG.
#
# Each key is a flag. A flag, then a BELLWETHER_* variable, overrides the file. A key at the
# top is for every program that has that flag; one under ingester or seeder is for that
# service, and for the commands of bellwether that must answer as it does. To set a key, take
# away the # in front of it. The values shown are the defaults, except those marked "example".

# ---- Views: the subjects that you watch, each with a seed set of its own ----
# The seeder reloads them on SIGHUP, and `bellwether rank --view NAME` ranks one from files.
# The view "all", of every step, runs too unless you write "all: off".
#views:                             # example
  #news:                            # example
    #tags: [news, politics]         # example: only steps with one of these, in any letter case
  #sport:                           # example
    #tags: [sport, football]        # example
    #k: 20                          # example: in place of the k and beta below
    #beta: 0.02                     # example
    #pin: [club-official]           # example: already chosen, and counted towards k
    #exclude: [our-own-account]     # example: never a seed
    #ignore: [retweet-bot]          # example: its reshares do not count
    #watch: [ada, "@bo.example", "#kites"]   # example: to follow; watch-file names a file with one on each line

# ---- Seeds ----
#model: paper                       # example: `seeder --help` lists the models
#k: 50                              # seeds in a set, up to 1000
#beta: 0.05                         # example: drop edges below this probability; by default 0 under forecast, and otherwise 0.05
#ahead: 12h                         # example: how far the forecast looks; by default half the half-life

# ---- Votes ----
# The store records these three, and `ingest rebuild` changes them. Each can be off.
#tau: 24h                           # a reshare this slow counts 1/e of an instant one
#half-life: 24h                     # a vote halves in this time
#horizon: 7d                        # older steps stop counting; unset, 7 half-lives

# ---- Kafka ----
#brokers: [localhost:9092]
#topic: diffusion-steps             # ingest reads it; send and bridge write to it
#kafka-compression: gzip            # example: or none, snappy, lz4, zstd; unset, snappy if the brokers take it
#kafka-tls: false                   # the next three imply it
#kafka-ca: /etc/bellwether/kafka-ca.pem                # example
#kafka-cert: /etc/bellwether/kafka-client.pem          # example: for mutual TLS
#kafka-key: /etc/bellwether/kafka-client.key           # example
#kafka-sasl: oauthbearer                               # example: or plain, scram-sha-256, scram-sha-512, aws-msk-iam
#kafka-user: bellwether                                # example
#kafka-password-file: /etc/bellwether/kafka-password   # example
#kafka-token-url: https://login.example.org/token      # example: for oauthbearer, with the client id as the user
#kafka-scope: [kafka]                                  # example
#kafka-sasl-extensions: [logicalCluster=lkc-abc123]    # example

# ---- HTTP ----
# A service that listens beyond loopback needs a token.
#token-file: /etc/bellwether/token                     # example
#no-token: false                    # true shows the graph to anyone who can connect
#allowed-hosts: [bellwether.example.org]               # example: unset, any name if there is a token
#tls-cert: /etc/bellwether/server.pem                  # example
#tls-key: /etc/bellwether/server.key                   # example
#pprof: false                       # Go's profiles, under /debug/pprof/

# ---- Logs ----
#log-level: info                    # debug, info, warn or error
#log-format: text                   # or json

ingester:
  #listen: 127.0.0.1:7070
  #data-dir: data/ingest            # relative to the working directory
  #group: bellwether                # ingesters in one group share the partitions
  #session-timeout: 20s             # how long the group waits for one that has stopped
  #memory: 1GiB                     # the process keeps within it, however large the store
  #input-format: auto               # auto takes a topic to hold steps; or bluesky, x, mastodon
  #columns: source=author.id,target=user.id            # example: fields under other names
  #quotes: false                    # true counts quote posts as reshares
  #schema-registry: [https://registry.example.org]     # example: for records in Avro or Protobuf
  #schema-registry-user: bellwether                    # example
  #schema-registry-password-file: /etc/bellwether/registry-password   # example
  #schema-registry-token-file: ""                      # example: a bearer token, in place of a user
  #schema-registry-cluster: ""                         # example: with that token, on Confluent Cloud
  #schema-registry-identity-pool: ""                   # example: the same
  #schema-registry-subject: ":.prod:shares-value"      # example: if it is not TOPIC-value
  #schema-registry-ca: /etc/bellwether/registry-ca.pem                # example
  #schema-registry-cert: /etc/bellwether/registry-client.pem          # example: for mutual TLS
  #schema-registry-key: /etc/bellwether/registry-client.key           # example

seeder:
  #listen: 127.0.0.1:8080
  #data-dir: data/seeder            # the history of sets
  #ingest: [http://127.0.0.1:7070]  # every ingester of the group
  #ingest-token-file: /etc/bellwether/ingest-token     # example: if not the seeder's own token
  #ingest-ca: /etc/bellwether/ca.pem                   # example: for ingesters on HTTPS
  #out-topic: influencer-seeds      # beside it are TOPIC.changes, TOPIC.trends and TOPIC.status
  #session-timeout: 20s             # how long a standby waits for a publisher that has died
  #memory: 8GiB                     # example: unset, 75% of what the container or machine has
  #interval: 1s                     # least time between two sets of a view
  #damping: 1m                      # an account has left once it has stayed out this long
  #profile-url: https://bsky.app/profile/{id}          # example: the page links accounts to it
  #post-url: https://bsky.app/profile/{author}/post/{key}   # example: and posts to this
  #page-url: https://example.org/bellwether/           # example: alerts link to the page here
  #tokens:                          # example: each reads only its views; they need token-file too
    #sport-team: {token-file: /etc/bellwether/sport-token, views: [sport]}   # example
  #webhooks:                        # example: receivers of alerts; SIGHUP reloads them
    #trend-team:                    # example: `seeder test-alert` sends it a test
      #format: slack                # example: or json, which also needs a secret-file
      #url-file: /etc/bellwether/slack-url             # example
      #events: [entered, post, tag, ring, watched, stale]     # example: unset, all of them
      #views: [news]                # example: unset, all of them
      #per-hour: 12                 # example: the most alerts for each view, the largest first; 0 for no limit
