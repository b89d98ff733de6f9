openapi: 3.1.0
info:
  title: Bellwether seeder
  version: '1'
  description: >-
    Seed sets, their history and their explanations. An unknown or repeated parameter is an error, and an empty one is
    absent. Gains, reach and spread share one unit. A route that takes `as_of` gives the time of its answer in the header
    Bellwether-As-Of, and names listed entries that match nothing in Bellwether-Note, percent-encoded.
servers:
  - url: http://127.0.0.1:8080
security:
  - {}
  - token: []

paths:
  /v1/status:
    get:
      operationId: getStatus
      summary: Whether the sets are current
      responses:
        '200':
          description: The state of the input.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Status'}}
        default: {$ref: '#/components/responses/Error'}

  /v1/views:
    get:
      operationId: getViews
      summary: The views that the token may read
      responses:
        '200':
          description: The views, in order.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Views'}}
        default: {$ref: '#/components/responses/Error'}

  /v1/seeds:
    get:
      operationId: getSeeds
      summary: A view's seed set, now or at a past time
      description: >-
        With `as_of` it is the set of that time, from the history or the steps held, or else the last one kept up to then.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - {name: format, in: query, schema: {enum: [json, table, csv, xlsx], default: json}}
        - name: at
          in: query
          description: Gives the last set kept that was made by then. It goes with neither `as_of` nor `tag`.
          schema: {$ref: '#/components/schemas/Moment'}
        - name: nearest
          in: query
          description: With `as_of`, gives a set even if its forecast had ended by then, and works none out from over 300,000 steps if an earlier one is kept.
          schema: {type: boolean, default: false}
      responses:
        '200':
          description: The set, marked `nearest` if it is not that of exactly the time asked for. CSV and the workbook have a row for each seed.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Ranking'}, {$ref: '#/components/schemas/Origin'}]}}
            text/plain: {schema: {type: string}}
            text/csv: {schema: {type: string}}
            application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/seeds/stream:
    get:
      operationId: streamSeeds
      summary: Each new set, as server-sent events
      description: >-
        The events are `status` (a Status, every two seconds), `views` (a Views) and `set` (set.json). The current ones
        come first. A slow client skips sets.
      parameters:
        - $ref: '#/components/parameters/view'
      responses:
        '200':
          description: An endless stream.
          content:
            text/event-stream: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/changes:
    get:
      operationId: getChanges
      summary: Who entered and left, damped, oldest first
      description: >-
        For the next page, pass the last version as `after`.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/after'
        - {name: limit, in: query, description: The most changes to list., schema: {type: integer, minimum: 1, maximum: 200, default: 100}}
      responses:
        '200':
          description: The changes.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Changes'}}
        default: {$ref: '#/components/responses/Error'}

  /v1/changes/stream:
    get:
      operationId: streamChanges
      summary: Each change, as server-sent events
      description: >-
        Each event is a `change` (change.json), with its version as its id. With neither `after` nor Last-Event-ID the
        stream starts with the latest change. A comment is sent every 15 seconds.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/after'
        - {name: Last-Event-ID, in: header, description: The version to resume after. It overrides after., schema: {type: integer}}
      responses:
        '200':
          description: An endless stream.
          content:
            text/event-stream: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/diff:
    get:
      operationId: getDiff
      summary: What differs between two times
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - $ref: '#/components/parameters/clock'
      responses:
        '200':
          description: The difference.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Difference'}}
        default: {$ref: '#/components/responses/Error'}

  /v1/rising:
    get:
      operationId: getRising
      summary: The seeds whose gain grew by the greatest factor
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - $ref: '#/components/parameters/clock'
        - {name: limit, in: query, description: The most seeds to list., schema: {type: integer, minimum: 1, maximum: 200, default: 10}}
      responses:
        '200':
          description: The seeds, fastest first.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Risers'}}
        default: {$ref: '#/components/responses/Error'}

  /v1/history:
    get:
      operationId: getHistory
      summary: All seeds over time
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - $ref: '#/components/parameters/clock'
        - $ref: '#/components/parameters/points'
      responses:
        '200':
          description: The sets that stood at evenly spaced times.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Timeline'}}
        default: {$ref: '#/components/responses/Error'}

  /v1/history/account:
    get:
      operationId: getAccountHistory
      summary: One account's rank and gain over time
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/id'
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - $ref: '#/components/parameters/clock'
        - $ref: '#/components/parameters/points'
      responses:
        '200':
          description: Its standing at evenly spaced times.
          content:
            application/json: {schema: {$ref: '#/components/schemas/AccountHistory'}}
        default: {$ref: '#/components/responses/Error'}

  /v1/history/export:
    get:
      operationId: exportHistory
      summary: Every set kept, as one flat table
      description: Without `from`, it starts where the history does.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - $ref: '#/components/parameters/clock'
        - {name: format, in: query, schema: {enum: [csv, parquet], default: csv}}
      responses:
        '200':
          description: >-
            A row for each seed of each set, oldest first. The columns are view, as_of, computed_at, version, model,
            settings, ahead_seconds, spread, rank, id, name, gain, audience and pinned.
          content:
            text/csv: {schema: {type: string}}
            application/vnd.apache.parquet: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/report:
    get:
      operationId: getReport
      summary: A report of a period, as one HTML file
      description: >-
        Its times are by the steps' clock. Without `from`, it covers the 7 days before `to`.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - name: every
          in: query
          description: The time between the sets shown, for up to 400. By default a day, unless the period is much shorter or longer.
          schema: {type: string, examples: [1d]}
        - {name: format, in: query, description: JSON is the data that the file draws., schema: {enum: [html, json], default: html}}
      responses:
        '200':
          description: The period's figures and leaders, the top posts and tags, rings, and how the forecasts turned out.
          content:
            text/html: {schema: {type: string}}
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Report'}, {$ref: '#/components/schemas/Origin'}]}}
        default: {$ref: '#/components/responses/Error'}

  /v1/scores:
    get:
      operationId: getScores
      summary: What past sets went on to reach, beside counting
      description: >-
        A round scores one set, and as many accounts with the greatest aged count of reshares, on the steps of the next window.
      parameters:
        - $ref: '#/components/parameters/view'
      responses:
        '200':
          description: The score so far.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Scores'}}
        default: {$ref: '#/components/responses/Error'}

  /v1/trends:
    get:
      operationId: getTrends
      summary: The posts and tags that are taking off, and who carries them
      description: >-
        Those of the present are worked out beside the refreshes, so they may be older than the set.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - {name: limit, in: query, description: The most items in each list., schema: {type: integer, minimum: 1, maximum: 200, default: 20}}
        - $ref: '#/components/parameters/format'
      responses:
        '200':
          description: The trends.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Trends'}, {$ref: '#/components/schemas/Origin'}]}}
            text/plain: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/rings:
    get:
      operationId: getRings
      summary: Groups that reshare the same posts together far more often than chance
      description: >-
        Those of the present are worked out beside the refreshes, so they may be older than the set.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - {name: window, in: query, description: 'How close in time two reshares must be, up to 24h.', schema: {type: string, default: 1m}}
        - {name: min_posts, in: query, description: How many posts two accounts must share., schema: {type: integer, minimum: 1, maximum: 1000000, default: 3}}
        - {name: min_accounts, in: query, description: The smallest ring., schema: {type: integer, minimum: 2, maximum: 1000000, default: 3}}
        - {name: format, in: query, description: The last is a view's ignore list., schema: {enum: [json, table, csv, ignore], default: json}}
      responses:
        '200':
          description: The rings.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Rings'}, {$ref: '#/components/schemas/Origin'}]}}
            text/plain: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/communities:
    get:
      operationId: getCommunities
      summary: The largest communities, and how the seeds cover them
      description: >-
        The first request starts the search, and they are kept current until an hour after the last.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - $ref: '#/components/parameters/format'
      responses:
        '200':
          description: The communities, against the seeds. CSV has a row for every account.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Communities'}, {$ref: '#/components/schemas/Origin'}]}}
            text/plain: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/graph:
    get:
      operationId: getGraph
      summary: The seeds and the best connected accounts, as GEXF for Gephi
      description: >-
        A node has its handle, community and resharers, and a seed its rank and gain. An edge's weight is its number of steps.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - {name: nodes, in: query, description: The most accounts to draw., schema: {type: integer, minimum: 1, maximum: 100000, default: 1000}}
      responses:
        '200':
          description: A GEXF 1.2 file.
          content:
            application/gexf+xml: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/explain:
    get:
      operationId: explain
      summary: Why an account is a seed, or why not
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - $ref: '#/components/parameters/id'
        - $ref: '#/components/parameters/format'
      responses:
        '200':
          description: The explanation. CSV lists the accounts that it reaches most.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Explanation'}, {$ref: '#/components/schemas/Origin'}]}}
            text/plain: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/post:
    get:
      operationId: getPost
      summary: How one post has travelled
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - $ref: '#/components/parameters/id'
        - $ref: '#/components/parameters/format'
      responses:
        '200':
          description: Its story. CSV is its tree.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Story'}, {$ref: '#/components/schemas/Origin'}]}}
            text/plain: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/activity:
    get:
      operationId: getActivity
      summary: What accounts and tags did in a period, beside the period before
      description: >-
        Its times are by the steps' clock. Without `from`, it covers the day before `to`. Nothing in it is a forecast.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - $ref: '#/components/parameters/from'
        - $ref: '#/components/parameters/to'
        - name: of
          in: query
          description: "Ids, @handles and #tags, as a row of CSV. By default the view's watch list, or else the leading accounts."
          schema: {type: string}
        - {name: limit, in: query, description: How many leading accounts to list., schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
        - $ref: '#/components/parameters/format'
      responses:
        '200':
          description: The figures.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Activity'}, {$ref: '#/components/schemas/Origin'}]}}
            text/plain: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/search:
    get:
      operationId: search
      summary: Accounts, tags and posts that contain some text
      description: >-
        Letter case, accents and a leading @ or # do not matter. Whole matches come first, then those that start with the text, then the most reshared.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - {name: q, in: query, required: true, schema: {type: string, maxLength: 512}}
        - {name: limit, in: query, description: The most to list of each kind., schema: {type: integer, minimum: 1, maximum: 200, default: 10}}
      responses:
        '200':
          description: The matches.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Matches'}, {$ref: '#/components/schemas/Origin'}]}}
        default: {$ref: '#/components/responses/Error'}

  /v1/evaluate:
    post:
      operationId: evaluate
      summary: A list's spread beside the chosen set's, and the best additions
      description: >-
        It changes nothing.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/List'}}
      responses:
        '200':
          description: The evaluation.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Evaluation'}, {$ref: '#/components/schemas/Origin'}]}}
        default: {$ref: '#/components/responses/Error'}

  /v1/plan:
    post:
      operationId: plan
      summary: The best set within a budget
      description: >-
        It chooses only among the candidates, and changes nothing. The view's k and pins do not apply.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - $ref: '#/components/parameters/format'
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/PriceList'}}
      responses:
        '200':
          description: The plan.
          content:
            application/json: {schema: {allOf: [{$ref: '#/components/schemas/Plan'}, {$ref: '#/components/schemas/Origin'}]}}
            text/plain: {schema: {type: string}}
            text/csv: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/neighbourhood:
    get:
      operationId: getNeighbourhood
      summary: The seeds and the accounts that they reach most, as GEXF
      description: >-
        A node's label is its account's id, and seeds have a rank and a gain. An edge's weight is its strength.
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
        - {name: limit, in: query, description: The most accounts reached for each seed., schema: {type: integer, minimum: 1, maximum: 200, default: 25}}
      responses:
        '200':
          description: A GEXF 1.2 file.
          content:
            application/gexf+xml: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

  /v1/snapshot:
    get:
      operationId: getSnapshot
      summary: The normalised, pruned graph, as CSV
      parameters:
        - $ref: '#/components/parameters/view'
        - $ref: '#/components/parameters/tag'
        - $ref: '#/components/parameters/as_of'
      responses:
        '200':
          description: The columns are source, target and p.
          headers:
            Bellwether-Offsets:
              description: The offsets that the graph reflects, as a JSON object like a set's.
              schema: {type: string}
          content:
            text/csv: {schema: {type: string}}
        default: {$ref: '#/components/responses/Error'}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the seeder has a token.}

  parameters:
    view: {name: view, in: query, schema: {type: string, default: all}}
    tag: {name: tag, in: query, description: Only the steps with this tag., schema: {type: string, maxLength: 512}}
    as_of: {name: as_of, in: query, description: Only the steps up to then., schema: {$ref: '#/components/schemas/Moment'}}
    format: {name: format, in: query, schema: {enum: [json, table, csv], default: json}}
    id: {name: id, in: query, required: true, description: 'An account, or the post of /v1/post.', schema: {type: string, maxLength: 512}}
    from:
      name: from
      in: query
      description: By default an hour before `to`. A time before the history began stands for its beginning.
      schema: {$ref: '#/components/schemas/Moment'}
    to: {name: to, in: query, description: By default now., schema: {$ref: '#/components/schemas/Moment'}}
    clock:
      name: clock
      in: query
      description: >-
        What from and to refer to. By default it is `made`, unless the period ends before the first set was made or
        reaches back into a backfill.
      schema: {$ref: '#/components/schemas/Clock'}
    after: {name: after, in: query, description: Only later changes., schema: {$ref: '#/components/schemas/Moment'}}
    points:
      name: points
      in: query
      description: How many times to sample, up to 50,000 divided by k. A set that stood at several is listed once.
      schema: {type: integer, minimum: 1, maximum: 500, default: 60}

  responses:
    Error:
      description: >-
        400 for a wrong parameter or body, 401 without the token, 403 for an unexpected Host or origin, 404 for an unknown view,
        account, tag or time, 413 for a body over 1 MiB, 429 when a limit is reached, and 503 before there is an answer.
        The last two have Retry-After.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}

  schemas:
    Moment:
      type: string
      description: A date, RFC 3339, Unix time, a version, or how long ago. By the steps' clock, now is the newest as_of.
      examples: ['2026-03-01T12:00:00Z', '1772366461000412', 90m]
    Clock: {type: string, enum: [made, steps], description: 'When a set was made, or its as_of.'}
    Break: {$ref: 'set.json#/$defs/break'}
    Time: {type: string, format: date-time}
    Ids: {type: array, items: {type: string}}
    Seeds: {type: array, items: {$ref: 'set.json#/$defs/seed'}}
    Status: {$ref: status.json}
    Trends: {$ref: trends.json}
    Axis: {$ref: 'trends.json#/properties/history'}
    Counts: {type: array, items: {type: integer}}
    Origin:
      type: object
      properties:
        tag: {type: string, description: 'The tag asked for, in its canonical form.'}
        basis: {type: string, enum: [history, steps], description: What an answer about a tag or the past was worked out from.}
        held_from: {$ref: '#/components/schemas/Time', description: 'The first step held, if the answer would have used earlier ones.'}
        at: {$ref: '#/components/schemas/Time', description: 'In a command''s series, the time that the answer is for.'}
    Age:
      type: object
      required: [view, computed_at]
      properties:
        view: {type: string}
        as_of: {$ref: '#/components/schemas/Time', description: The stream's clock when the steps were read.}
        computed_at: {$ref: '#/components/schemas/Time'}
    Ranking:
      allOf:
        - $ref: set.json
        - properties:
            unknown: {$ref: '#/components/schemas/Ids', description: The view's pins that no step names.}
    Views:
      type: object
      required: [views]
      properties:
        profile_url: {type: string, description: 'The link for an account, with {id} in it.'}
        post_url: {type: string, description: 'The link for a post, with {id}, {author} or {key} in it. The key is the last part of the id.'}
        views:
          type: array
          items:
            type: object
            required: [name, k, beta]
            properties:
              name: {type: string}
              k: {type: integer}
              beta: {type: number}
              ahead: {$ref: 'set.json#/$defs/duration', description: Absent if it is the default.}
              tags: {type: array, items: {type: string}}
              pin: {$ref: '#/components/schemas/Ids'}
              exclude: {$ref: '#/components/schemas/Ids'}
              ignore: {$ref: '#/components/schemas/Ids'}
              watched: {type: integer, description: The entries of its watchlist.}
    Changes:
      type: object
      required: [changes]
      properties:
        changes: {type: array, items: {$ref: change.json}}
    Stamp:
      type: object
      description: Names a set. The fields are the set's own.
      required: [computed_at, spread]
      properties:
        version: {type: integer, description: Absent if the set was backfilled.}
        settings: {type: string}
        break: {$ref: '#/components/schemas/Break', description: 'In a list of points, the settings that differ from the point before.'}
        computed_at: {$ref: '#/components/schemas/Time'}
        as_of: {$ref: '#/components/schemas/Time'}
        spread: {type: number}
    Move:
      allOf:
        - $ref: 'set.json#/$defs/seed'
        - required: [previous_gain]
          properties:
            previous_rank: {type: integer, description: Absent for a newcomer.}
            previous_gain: {type: number, description: 'For a newcomer, the gain of the last seed chosen then.'}
    Ends:
      type: object
      required: [from, to]
      properties:
        from: {$ref: '#/components/schemas/Stamp'}
        to: {$ref: '#/components/schemas/Stamp'}
        break: {$ref: '#/components/schemas/Break', description: Settings that changed in the period. Then from is the first set since.}
    Difference:
      allOf:
        - $ref: '#/components/schemas/Ends'
        - required: [entered, left, stayed]
          properties:
            entered: {$ref: '#/components/schemas/Seeds'}
            left: {$ref: '#/components/schemas/Seeds', description: With the ranks and gains that they had.}
            stayed: {type: array, items: {$ref: '#/components/schemas/Move'}}
    Risers:
      allOf:
        - $ref: '#/components/schemas/Ends'
        - required: [rising]
          properties:
            rising:
              type: array
              items:
                allOf:
                  - $ref: '#/components/schemas/Move'
                  - required: [growth]
                    properties:
                      growth: {type: number, exclusiveMinimum: 1, description: gain divided by previous_gain.}
    Timeline:
      type: object
      required: [clock, points]
      properties:
        clock: {$ref: '#/components/schemas/Clock'}
        newest: {$ref: '#/components/schemas/Time', description: When the history ends.}
        oldest: {$ref: '#/components/schemas/Time', description: When the history begins.}
        points:
          type: array
          items:
            allOf:
              - $ref: '#/components/schemas/Stamp'
              - required: [seeds]
                properties:
                  seeds: {$ref: '#/components/schemas/Seeds'}
    AccountHistory:
      type: object
      required: [id, clock, points]
      properties:
        clock: {$ref: '#/components/schemas/Clock'}
        id: {type: string}
        since:
          $ref: '#/components/schemas/Time'
          description: The as_of at which its present, unbroken run as a seed began. Absent if it is not one now.
        points:
          type: array
          items:
            allOf:
              - $ref: '#/components/schemas/Stamp'
              - properties:
                  rank: {type: integer, description: Absent where it was not a seed.}
                  gain: {type: number, description: Likewise.}
    Scores:
      type: object
      required: [view, seeds, count, resharers_seeds, resharers, rounds]
      properties:
        view: {type: string}
        window: {$ref: 'set.json#/$defs/duration', description: How long a round lasts by the stream's clock.}
        seeds: {type: integer, description: 'The sum over the finished rounds or, until there is one, the open rounds.'}
        count: {type: integer, description: Likewise.}
        ratio: {type: number, description: seeds divided by count. Absent while either is 0.}
        resharers: {type: integer, description: The same sum for the accounts with most distinct resharers.}
        resharers_seeds: {type: integer, description: The seeds' sum over the rounds that have that.}
        resharers_ratio: {type: number, description: resharers_seeds divided by resharers. Absent while either is 0.}
        forecast:
          type: object
          description: How the forecasts of the finished rounds turned out.
          required: [error, ranges, coverage]
          properties:
            error: {type: number, description: The median factor between forecast and outcome.}
            ranges: {type: integer, description: How many forecasts had a range.}
            coverage: {type: number, description: The share of those that held the outcome.}
        rounds:
          type: array
          description: Oldest first. They overlap.
          items:
            type: object
            required: [version, from, to, seeds, count]
            properties:
              version: {type: integer, description: Of the set.}
              from: {$ref: '#/components/schemas/Time', description: The set's as_of.}
              to: {$ref: '#/components/schemas/Time'}
              open: {type: boolean, description: The stream's clock has yet to pass to.}
              expected: {type: number, description: The set's forecast of seeds.}
              range: {$ref: 'set.json#/properties/range'}
              seeds: {type: integer, description: Distinct accounts that the seeds reached.}
              count: {type: integer, description: Distinct accounts that the most reshared reached.}
              resharers: {type: integer, description: The same for those with most distinct resharers.}
    Explanation:
      $ref: '#/components/schemas/Age'
      required: [id, gain, parts, shortfall, reach, own, first_hop, second_hop, influence, susceptibility, audience, reaches, overlaps, links,
        history, posts, tags, support, set]
      properties:
        set: {$ref: set.json, description: The set that rank and gain belong to.}
        id: {type: string}
        name: {type: string, description: Its latest handle.}
        rank: {type: integer, description: Absent unless it is a seed.}
        gain: {type: number, description: "What a seed adds to those above it, or what another account would add in the last seed's place."}
        parts:
          type: array
          description: Where the gain comes from, in words. They sum to it.
          items: {type: object, required: [name, gain], properties: {name: {type: string}, gain: {type: number}}}
        history:
          description: Its distinct resharers over time.
          allOf:
            - $ref: 'trends.json#/properties/history'
            - {required: [counts], properties: {counts: {type: array, items: {type: integer}}}}
        posts: {$ref: '#/components/schemas/Reshared', description: The posts that it was reshared for most.}
        tags: {$ref: '#/components/schemas/Reshared', description: Likewise.}
        support:
          type: object
          required: [resharers, only_here]
          properties:
            resharers: {type: integer, description: Distinct accounts that reshared it within the horizon.}
            only_here: {type: number, description: The share of them that reshared nobody else.}
            ring: {type: number, description: The share of them that are in a ring. Absent until rings have been looked for.}
        shortfall: {type: number, description: How far that is below the last seed's gain.}
        excluded: {type: boolean}
        reach: {type: number, description: 'Its spread alone: the sum of own, first_hop and second_hop.'}
        own: {type: number, description: 'The part that needs no known edge: strangers or, under the paper model, itself.'}
        first_hop: {type: number}
        second_hop: {type: number}
        influence: {type: number, description: 'Its forecast under the forecast model, and otherwise the sum of the strengths of its edges.'}
        susceptibility: {type: number}
        audience: {type: integer, description: Distinct accounts that reshared it within the last half-life.}
        reaches:
          type: array
          description: The accounts that it reaches most.
          items:
            type: object
            required: [id, phi, reach]
            properties: {id: {type: string}, name: {type: string}, phi: {type: number}, reach: {type: number}}
        overlaps:
          type: array
          description: The seeds that it shares most reach with.
          items:
            type: object
            required: [id, rank, shared]
            properties: {id: {type: string}, name: {type: string}, rank: {type: integer}, shared: {type: number}}
        links:
          type: array
          description: The edges that lead to reaches.
          items:
            type: object
            required: [source, target, strength]
            properties: {source: {type: string}, target: {type: string}, strength: {type: number}}
    Reshared:
      type: array
      items: {type: object, required: [id, audience], properties: {id: {type: string}, name: {type: string}, text: {type: string}, audience: {type: integer}}}
    Named:
      type: object
      required: [names]
      properties:
        names: {type: object, additionalProperties: {type: string}, description: 'The handles of the accounts named, by id.'}
    Report:
      type: object
      required: [view, made_at, from, to, missing, ignored, activity, rose, fell, posts, tags, rings, stories, sets, rounds]
      properties:
        view: {type: string}
        source: {type: string, description: 'Where the steps came from, unless that is a live platform.'}
        made_at: {$ref: '#/components/schemas/Time'}
        profile_url: {type: string}
        post_url: {type: string}
        from: {$ref: '#/components/schemas/Time'}
        to: {$ref: '#/components/schemas/Time'}
        missing: {type: array, items: {type: string}, description: Sentences that say what the report lacks.}
        ignored: {type: integer, description: How many accounts the view ignores.}
        activity: {$ref: '#/components/schemas/Activity'}
        rose: {$ref: '#/components/schemas/Activity/properties/items'}
        fell: {$ref: '#/components/schemas/Activity/properties/items'}
        posts: {$ref: '#/components/schemas/Subjects'}
        tags: {$ref: '#/components/schemas/Subjects'}
        rings: {$ref: '#/components/schemas/RingsFound'}
        stories: {type: array, items: {$ref: '#/components/schemas/Story'}}
        sets: {type: array, items: {$ref: set.json}, description: What was forecast along the way.}
        rounds: {$ref: '#/components/schemas/Scores/properties/rounds'}
    Subjects:
      type: array
      items:
        $ref: '#/components/schemas/Reshared/items'
        required: [counts, carriers]
        properties:
          author: {type: string}
          author_name: {type: string}
          counts: {$ref: '#/components/schemas/Counts'}
          carriers:
            type: array
            items: {type: object, required: [id, reach], properties: {id: {type: string}, name: {type: string}, reach: {type: integer}}}
    Resharer:
      type: object
      required: [id]
      properties:
        id: {type: string}
        name: {type: string}
        at: {$ref: '#/components/schemas/Time', description: When it first reshared the post. Absent if that step is not held.}
    Story:
      type: object
      required: [id, author, as_of, first_at, last_at, resharers, depth, star, history, counts, first, carriers, communities, rings, tree]
      properties:
        id: {type: string}
        author: {type: string}
        author_name: {type: string}
        text: {type: string}
        as_of: {$ref: '#/components/schemas/Time'}
        first_at: {$ref: '#/components/schemas/Time', description: Of its reshares.}
        last_at: {$ref: '#/components/schemas/Time'}
        resharers: {type: integer, description: Distinct accounts within the horizon.}
        depth: {type: integer, description: The most hops from the author that any of them needs.}
        star: {type: boolean, description: Every reshare is straight from the author.}
        ahead: {$ref: 'set.json#/$defs/duration'}
        expected: {type: number, description: The accounts that it is forecast to reach in the time ahead. Absent if that has passed.}
        range: {$ref: 'set.json#/properties/range'}
        history: {$ref: '#/components/schemas/Axis'}
        counts: {$ref: '#/components/schemas/Counts', description: New resharers over time.}
        first: {type: array, items: {$ref: '#/components/schemas/Resharer'}}
        carriers:
          type: array
          description: Greatest first, without the author.
          items:
            $ref: '#/components/schemas/Resharer'
            required: [reach, moved_at]
            properties:
              reach: {type: integer}
              moved_at: {$ref: '#/components/schemas/Time', description: When the post was first reshared from it.}
        author_community: {type: integer}
        communities:
          type: array
          description: Those with most of its resharers, in the order that it got to them.
          items: {type: object, required: [id, resharers, at], properties: {id: {type: integer}, resharers: {type: integer}, at: {$ref: '#/components/schemas/Time'}}}
        rings:
          type: array
          items:
            type: object
            required: [ring, size, resharers, at, first]
            properties:
              ring: {type: integer, description: 'Its place in /v1/rings, from 1.'}
              size: {type: integer}
              resharers: {type: integer, description: Its members that reshared the post.}
              at: {$ref: '#/components/schemas/Time'}
              first: {type: array, items: {$ref: '#/components/schemas/Resharer'}}
        tree:
          type: array
          description: Up to 400 nodes, from the author on. One with no id is a group of accounts.
          items:
            type: object
            required: [parent, at, accounts, below, depth]
            properties:
              parent: {type: integer, description: 'An earlier place in the list, or -1.'}
              id: {type: string}
              name: {type: string}
              at: {$ref: '#/components/schemas/Time'}
              until: {$ref: '#/components/schemas/Time', description: When the last of a group came.}
              accounts: {type: integer}
              below: {type: integer, description: The accounts under it.}
              depth: {type: integer}
              community: {type: integer}
              gap: {type: boolean, description: No step that is held leads to it from the author.}
    Totals:
      type: object
      required: [steps, accounts, resharers, together]
      properties:
        steps: {type: integer}
        accounts: {type: integer, description: Those that reshared or were reshared.}
        resharers: {type: integer}
        together: {type: integer, description: Distinct accounts that the items reached.}
        partial: {type: boolean, description: The steps that are held begin after the period does.}
    Figures:
      type: object
      required: [resharers, reach]
      properties:
        resharers: {type: integer, description: 'Distinct accounts that reshared straight from it, or anything with the tag.'}
        reach: {type: integer, description: Those and all that are downstream of them.}
    Activity:
      $ref: '#/components/schemas/Totals'
      required: [from, to, before, history, items, unknown]
      properties:
        as_of: {$ref: '#/components/schemas/Time'}
        from: {$ref: '#/components/schemas/Time'}
        to: {$ref: '#/components/schemas/Time'}
        held_from: {$ref: '#/components/schemas/Time', description: 'The first step held, if either period is partial.'}
        before: {$ref: '#/components/schemas/Totals', description: Of the equal period just before.}
        history: {$ref: '#/components/schemas/Axis'}
        unknown: {$ref: '#/components/schemas/Ids', description: The entries that match nothing.}
        items:
          type: array
          description: In the order given, or else of reach.
          items:
            $ref: '#/components/schemas/Figures'
            required: [kind, id, before, counts]
            properties:
              kind: {type: string, enum: [account, tag]}
              id: {type: string}
              name: {type: string}
              before: {$ref: '#/components/schemas/Figures'}
              counts: {$ref: '#/components/schemas/Counts', description: New resharers over time.}
    Rings: {allOf: [{$ref: '#/components/schemas/Age'}, {$ref: '#/components/schemas/RingsFound'}]}
    RingsFound:
      allOf:
        - $ref: '#/components/schemas/Named'
        - required: [window, min_posts, min_accounts, resharers, coordinated, rings]
          properties:
            window: {$ref: 'set.json#/$defs/duration', description: How close in time two reshares must be.}
            min_posts: {type: integer, description: How many posts two accounts must share.}
            min_accounts: {type: integer, description: The smallest ring.}
            resharers: {type: integer, description: All accounts that reshared anything.}
            coordinated: {type: integer, description: Those of them in a ring.}
            rings: {type: array, description: Largest first., items: {$ref: '#/components/schemas/Ring'}}
    Ring:
      type: object
      required: [accounts, boosts, support, shared_posts, times_chance, posts]
      properties:
        accounts: {$ref: '#/components/schemas/Ids'}
        boosts: {$ref: '#/components/schemas/Ids', description: 'Whom they reshared together, most often first.'}
        support: {type: array, items: {type: number}, description: 'For each of boosts, the share of its resharers that are in a ring.'}
        shared_posts: {type: integer}
        times_chance: {type: number, description: How many times more often they reshared together than if resharers were shuffled.}
        posts:
          type: array
          description: Those that most members reshared together.
          items:
            type: object
            required: [source, time, accounts, seconds]
            properties:
              id: {type: string}
              source: {type: string}
              time: {$ref: '#/components/schemas/Time'}
              accounts: {type: integer}
              text: {type: string}
              seconds: {type: number, description: From the first of their reshares to the last.}
    Communities:
      allOf:
        - $ref: '#/components/schemas/Age'
        - $ref: '#/components/schemas/Named'
        - required: [accounts, count, modularity, communities, camps, links]
          properties:
            accounts: {type: integer}
            count: {type: integer, description: 'Of all communities, listed or not.'}
            modularity: {type: number, description: 'Near 0 if the split means nothing, and over 0.3 if it is clear.'}
            missed: {type: integer, description: The id of the largest community with no seed.}
            communities: {type: array, description: The 20 largest., items: {$ref: '#/components/schemas/Community'}}
            camps:
              type: array
              description: Groups of communities that have a tenth of the accounts, and seldom reshare those outside.
              items: {type: object, required: [id, size, seeds], properties: {id: {type: integer}, size: {type: integer}, seeds: {type: integer}}}
            links:
              type: array
              description: The steps between two communities, or within one.
              items: {type: object, required: [a, b, steps], properties: {a: {type: integer}, b: {type: integer}, steps: {type: integer}}}
    Community:
      type: object
      required: [id, size, camp, leaders, seeds, covered]
      properties:
        id: {type: integer, description: Its rank by size.}
        size: {type: integer}
        camp: {type: integer}
        leaders: {$ref: '#/components/schemas/Ids', description: The members that most other members reshared.}
        seeds: {$ref: '#/components/schemas/Ids'}
        covered: {type: number, description: The share of its members that are seeds or have reshared one.}
        best:
          type: object
          description: The other member that most uncovered members have reshared of late, and how many have.
          required: [id, adds]
          properties: {id: {type: string}, adds: {type: integer}}
    PriceList:
      type: object
      required: [budget, candidates]
      additionalProperties: false
      properties:
        budget: {type: number, exclusiveMinimum: 0}
        candidates:
          type: array
          minItems: 1
          maxItems: 10000
          items: {type: object, required: [id, cost], properties: {id: {$ref: 'record.json#/$defs/id'}, cost: {type: number, minimum: 0}}}
    Plan:
      allOf:
        - $ref: set.json
        - required: [seeds, budget, cost, curve, unknown, note]
          properties:
            seeds:
              type: array
              items: {allOf: [{$ref: 'set.json#/$defs/seed'}, {required: [cost], properties: {cost: {type: number}}}]}
            budget: {type: number}
            cost: {type: number, description: Of all the seeds.}
            curve:
              type: array
              description: What each tenth of the budget would buy.
              items: {type: object, required: [budget, cost, spread], properties: {budget: {type: number}, cost: {type: number}, spread: {type: number}}}
            unknown: {$ref: '#/components/schemas/Ids', description: Candidates that no step mentions.}
            note: {type: string, description: What the forecast cannot know.}
    Matches:
      $ref: '#/components/schemas/Age'
      required: [accounts, tags, posts]
      properties:
        accounts: {$ref: '#/components/schemas/Found'}
        tags: {$ref: '#/components/schemas/Found'}
        posts: {$ref: '#/components/schemas/Found', description: 'By their texts, or their whole ids.'}
    Found:
      type: array
      items:
        type: object
        required: [id]
        properties:
          id: {type: string}
          name: {type: string}
          rank: {type: integer, description: Of a seed.}
          text: {type: string, description: Of a post.}
          author: {type: string}
          author_name: {type: string}
    List:
      type: object
      required: [accounts]
      additionalProperties: false
      properties:
        accounts: {type: array, minItems: 1, maxItems: 1000, items: {$ref: 'record.json#/$defs/id'}}
        additions: {type: integer, minimum: 0, maximum: 100, default: 10}
    Evaluation:
      $ref: '#/components/schemas/Age'
      required: [accounts, unknown, spread, chosen_spread, same_size_spread, additions]
      properties:
        accounts: {$ref: '#/components/schemas/Seeds', description: 'The list, each with what it adds to those before it.'}
        unknown: {$ref: '#/components/schemas/Ids', description: Those that no step mentions.}
        spread: {type: number}
        range: {$ref: 'set.json#/properties/range'}
        chosen_spread: {type: number, description: Of the view's seeds.}
        same_size_spread: {type: number, description: 'Of as many accounts as the list has, chosen as the seeds are.'}
        additions: {$ref: '#/components/schemas/Seeds', description: 'The best accounts to add, in order.'}
