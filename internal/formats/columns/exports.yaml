# The exports that are read with no flags. The first whose columns a table has is taken.
#
#   name        what the line on how a file was read calls it
#   has         the columns that identify it; lacks lists any that rule it out
#   handles     true if accounts are named by handles, whose letter case and @ do not matter
#   sourceless  true if rows say only who shared which post
#   within      a key under which the whole record may stand; in a kind, the key under which its columns do
#   columns     where the fields are, as --columns takes them
#   reshares    the kinds of row that are reshares, each with its own where and columns
#   quotes      the kinds of row that --quotes adds
#
# A kind with no where is any row that has a source. Each export has a file in testdata/exports.txtar.

- name: twarc-csv
  has: [referenced_tweets.retweeted.id, author_id]
  columns: target=author_id, target_name=author.username, target_time=created_at, id=id, tags=entities.hashtags
  reshares:
    - where: [referenced_tweets.retweeted.id=*]
      columns: >-
        cascade=referenced_tweets.retweeted.id, source=retweeted_user_id|author(referenced_tweets.retweeted.id),
        source_name=retweeted_username|retweeted(text), text=text
  quotes:
    - where: [referenced_tweets.quoted.id=*]
      columns: cascade=referenced_tweets.quoted.id, source=quoted_user_id|author(referenced_tweets.quoted.id), source_name=quoted_username

- name: twarc's json2csv
  has: [tweet_type, retweet_or_quote_user_id, user_id]
  columns: >-
    source=retweet_or_quote_user_id, source_name=retweet_or_quote_screen_name, cascade=retweet_or_quote_id|reweet_or_quote_id,
    target=user_id, target_name=user_screen_name, target_time=created_at, id=id, tags=hashtags
  reshares: [{where: [tweet_type=retweet], columns: text=text}]
  quotes: [{where: [tweet_type=quote]}]

- name: rtweet
  has: [status_id, user_id, retweet_user_id]
  columns: target=number(user_id), target_name=screen_name, target_time=created_at, id=number(status_id), tags=hashtags
  reshares:
    - columns: >-
        source=number(retweet_user_id), source_name=retweet_screen_name, source_time=retweet_created_at, cascade=number(retweet_status_id),
        text=retweet_text|text
  quotes:
    - columns: >-
        source=number(quoted_user_id), source_name=quoted_screen_name, source_time=quoted_created_at, cascade=number(quoted_status_id),
        text=quoted_text

- name: academictwitteR
  has: [tweet_id, author_id, sourcetweet_type]
  columns: >-
    source=sourcetweet_author_id|author(sourcetweet_id), source_name=retweet_source_author_name|retweeted(text), cascade=sourcetweet_id,
    target=author_id, target_name=user_username, target_time=created_at, id=tweet_id, tags=hashtags|hashtags(sourcetweet_text)|hashtags(text)
  reshares: [{where: [sourcetweet_type=retweeted], columns: text=sourcetweet_text|text}]
  quotes: [{where: [sourcetweet_type=quoted], columns: text=sourcetweet_text}]

- name: 4CAT
  has: [thread_id, body, author, is_retweet]
  handles: true
  columns: target=author, target_time=unix_timestamp|timestamp, id=id, tags=hashtags
  reshares:
    - {where: [is_retweet=true], columns: "source=retweeted_user|retweeted(body), text=body"}
  quotes:
    - {where: [is_quote_tweet=true], columns: "source=quote_author|quoted_user, cascade=quote_tweet_id, text=quote_body"}

- name: 4CAT
  has: [thread_id, author, author_forwarded_from_id]
  columns: >-
    source=author_forwarded_from_id, source_name=author_forwarded_from_username|author_forwarded_from_name,
    source_time=unix_timestamp_forwarded_from, target=author, target_name=author_username|author_name, target_time=unix_timestamp, id=id

- name: Zeeschuimer
  within: data
  has: [rest_id, legacy.user_id_str]
  columns: >-
    target=legacy.user_id_str, target_name=core.user_results.result.core.screen_name|core.user_results.result.legacy.screen_name,
    target_time=legacy.created_at, id=rest_id, tags=legacy.entities.hashtags
  # A post whose visibility is limited stands one key deeper.
  reshares:
    - within: legacy.retweeted_status_result.result
      columns: &embedded >-
        cascade=rest_id, source=legacy.user_id_str, source_time=legacy.created_at, tags=legacy.entities.hashtags, text=legacy.full_text,
        source_name=core.user_results.result.core.screen_name|core.user_results.result.legacy.screen_name
    - {within: legacy.retweeted_status_result.result.tweet, columns: *embedded}
  quotes:
    - {within: quoted_status_result.result, columns: *embedded}
    - {within: quoted_status_result.result.tweet, columns: *embedded}

- name: DMI-TCAT
  has: [from_user_name, text, time, created_at]
  handles: true
  columns: source=retweeted(text), cascade=retweet_id, text=text, target=from_user_name, target_time=time, id=id, tags=hashtags|hashtags(text)

- name: NodeXL
  has: [Vertex 1, Vertex 2, Relationship]
  handles: true
  columns: >-
    source=Vertex 2, target=Vertex 1, target_time=Relationship Date (UTC)|Tweet Date (UTC), id=number(Imported ID),
    tags=Hashtags in Tweet
  reshares:
    - {where: ["Relationship=Retweet,Repost"], columns: "cascade=number(Retweet ID), text=Tweet"}
    # Older versions list a retweet only as its mentions.
    - {where: [Relationship=Mentions, retweeted(Tweet)=*, Retweet ID=], columns: "source=retweeted(Tweet), text=Tweet"}
  quotes:
    - {where: [Relationship=Quote], columns: cascade=number(Quoted Status ID)}

- name: X's information operations archive
  has: [tweetid, userid, is_retweet, retweet_userid, retweet_tweetid]
  columns: >-
    source=retweet_userid, source_name=retweeted(tweet_text), cascade=retweet_tweetid, text=tweet_text,
    target=userid, target_name=user_screen_name, target_time=tweet_time, id=tweetid, tags=hashtags
  reshares: [{where: [is_retweet=true]}]

- name: Hoaxy
  has: [from_user_id, to_user_id, tweet_type, tweet_created_at]
  columns: >-
    source=from_user_id, source_name=from_user_screen_name, target=to_user_id, target_name=to_user_screen_name,
    target_time=tweet_created_at, id=tweet_id, cascade=canonical_url, text=title
  reshares: [{where: [tweet_type=retweet, is_mention!=true]}]
  quotes: [{where: [tweet_type=quote, is_mention!=true]}]

- name: snscrape
  has: [retweetedTweet|retweetedTweet.user.id, date, user|user.id]
  columns: target=user.id, target_name=user.username, target_time=date, id=id, tags=retweetedTweet.hashtags|hashtags
  reshares:
    - {within: retweetedTweet, columns: &snscraped "cascade=id, source=user.id, source_name=user.username, source_time=date, text=rawContent|content"}
  quotes:
    - {within: quotedTweet, columns: *snscraped}

- name: minet
  has: [timestamp_utc, user_id, retweeted_user_id]
  columns: target=user_id, target_name=user_screen_name, target_time=timestamp_utc, id=id, tags=hashtags
  reshares:
    - columns: cascade=retweeted_id, source=retweeted_user_id, source_name=retweeted_user, source_time=retweeted_timestamp_utc, text=text
  quotes:
    - columns: cascade=quoted_id, source=quoted_user_id, source_name=quoted_user, source_time=quoted_timestamp_utc

- name: Brandwatch
  has: [Author, Date, Thread Entry Type|Twitter Retweet of|X Repost of]
  handles: true
  columns: >-
    source=url_author(Twitter Retweet of)|url_author(X Repost of)|Thread Author, source_time=Thread Created Date,
    cascade=url_post(Twitter Retweet of)|url_post(X Repost of), target=Author, target_time=Date, id=url_post(Url), tags=Hashtags
  reshares:
    - {where: [Twitter Retweet of|X Repost of=*, Engagement Type!=QUOTE], columns: text=Full Text|Snippet}
    - {where: [Thread Entry Type=share, Engagement Type!=QUOTE], columns: text=Full Text|Snippet}
  quotes:
    - where: [Engagement Type=QUOTE, Twitter Retweet of|X Repost of|Thread Author=*]

- name: Meltwater
  has: [Hit Sentence, Influencer|Author Handle, Date]
  handles: true
  columns: >-
    source=retweeted(Hit Sentence), target=Twitter Screen Name|Author Handle|Influencer, target_time=Date+Time|Date,
    id=number(Tweet Id), tags=hashtags(Hit Sentence)

- name: Communalytic
  has: [referenced_tweet_type, referenced_tweet_id, username, text]
  handles: true
  columns: cascade=referenced_tweet_id, target=username, target_time=date|created_at, id=tweet_id|id, tags=hashtags(text)
  reshares: [{where: [referenced_tweet_type=retweeted], columns: "source=retweeted(text), text=text"}]
  quotes: [{where: [referenced_tweet_type=quoted], columns: source=author(referenced_tweet_id)}]

- name: twint
  has: [user_id, user_rt_id, date, time]
  columns: >-
    source=user_rt_id, source_name=retweeted(tweet), cascade=retweet_id, text=tweet, target=user_id, target_name=username,
    target_time=date+time+timezone|date+time, id=id, tags=hashtags

- name: Apify
  has: [isRetweet, createdAt, author.userName]
  columns: target=author.id, target_name=author.userName, target_time=createdAt, id=id, tags=retweet.entities.hashtags|entities.hashtags
  reshares:
    - where: [isRetweet=true]
      within: retweet
      columns: &apified cascade=id, source=author.id, source_name=author.userName, source_time=createdAt, text=fullText|text
  quotes:
    - {within: quote, columns: *apified}

- name: coordination-network-toolkit
  has: [message_id, user_id, repost_id, timestamp]
  columns: >-
    source=author(repost_id), source_name=retweeted(message), cascade=repost_id, target=user_id, target_name=username,
    target_time=timestamp, id=message_id, text=message, tags=hashtags(message)
  reshares: [{where: [repost_id=*]}]

- name: Telegram
  has: [forwarded_from_id, from_id, date, type]
  columns: >-
    source=forwarded_from_id|forwarded_from, source_name=forwarded_from, target=from_id, target_name=from,
    target_time=date_unixtime|date, tags=hashtags(text)

# Older exports give only the name of a forward's author, so both accounts go by name.
- name: Telegram
  has: [from_id|actor_id, date, type, text]
  lacks: [to, to_id]
  columns: source=forwarded_from, target=from|from_id, target_time=date_unixtime|date, tags=hashtags(text)

- name: Pushshift
  within: data
  has: [author, created_utc, crosspost_parent|crosspost_parent_list|crosspost_parent_list.0.author|author_fullname|subreddit_id|selftext]
  lacks: [parent_author]
  handles: true
  columns: >-
    source=crosspost_parent_list.0.author, source_time=crosspost_parent_list.0.created_utc, cascade=crosspost_parent,
    target=author, target_time=created_utc, id=id, tags=subreddit, text=crosspost_parent_list.0.title

- name: X v1.1 in columns
  has: [user.id_str|user.id, retweeted_status|retweeted_status.user.id_str|retweeted_status.user.id]
  columns: >-
    target=user.id_str|user.id, target_name=user.screen_name, target_time=created_at, id=id_str|id,
    tags=retweeted_status.extended_tweet.entities.hashtags|retweeted_status.entities.hashtags|entities.hashtags|entities.hashtags.text
  reshares:
    - within: retweeted_status
      columns: &status >-
        cascade=id_str|id, source=user.id_str|user.id, source_name=user.screen_name, source_time=created_at,
        text=extended_tweet.full_text|full_text|text
  quotes:
    - {within: quoted_status, columns: *status}

- name: X v2 in columns
  has: [author_id, created_at, referenced_tweets.0.type]
  columns: >-
    cascade=referenced_tweets.0.id, source_time=referenced_tweets.0.created_at,
    source_name=referenced_tweets.0.author.username|retweeted(text), target=author_id, target_name=author.username|username,
    target_time=created_at, id=id, tags=referenced_tweets.0.entities.hashtags|entities.hashtags|entities.hashtags.tag
  reshares:
    - where: [referenced_tweets.0.type=retweeted]
      columns: source=referenced_tweets.0.author_id|entities.mentions.0.id|author(referenced_tweets.0.id), text=referenced_tweets.0.text|text
  quotes:
    - where: [referenced_tweets.0.type=quoted]
      columns: source=referenced_tweets.0.author_id|author(referenced_tweets.0.id), text=referenced_tweets.0.text

# Messages as to_dict gives them. Before Telegram's layer 119, from_id was a number, and peer_id was to_id.
- name: Telethon
  has: [fwd_from|fwd_from.date, peer_id|to_id|peer_id.channel_id|to_id.channel_id, date]
  columns: >-
    source=fwd_from.from_id.channel_id|fwd_from.from_id.user_id|fwd_from.from_id.chat_id|fwd_from.channel_id|fwd_from.from_id|fwd_from.from_name,
    cascade=joined(fwd_from.from_id.channel_id+fwd_from.channel_post)|joined(fwd_from.channel_id+fwd_from.channel_post),
    source_time=fwd_from.date, target_time=date, text=message, tags=hashtags(message)
  reshares:
    # A channel's post is the channel's, whichever of its editors signed it.
    - where: [fwd_from.date|fwd_from=*, post=true]
      columns: target=peer_id.channel_id|to_id.channel_id
    - where: [fwd_from.date|fwd_from=*]
      columns: target=from_id.user_id|from_id.channel_id|from_id|peer_id.user_id|peer_id.channel_id|to_id.channel_id

# One post may share several objects, so content_id does not identify a row.
- name: CooRTweet
  has: [object_id, account_id|id_user, timestamp_share]
  sourceless: true
  columns: cascade=object_id, target=account_id|id_user, target_time=timestamp_share

# The tool writes one file for each account, and names it by the account's id.
- name: weibo-crawler
  has: [是否原创, 源用户id, 日期]
  columns: >-
    source=源用户id, source_name=源用户昵称, source_time=源微博完整日期|源微博日期, cascade=源微博id, text=源微博正文,
    target=file(), target_time=完整日期|日期, id=id, tags=源微博话题|话题
  reshares: [{where: [是否原创=false]}]
