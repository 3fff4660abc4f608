"""What each setting, and each of its choices, is called for someone who never sees its file."""

from publisher.i18n import msg

_PER_MILLION = msg("US dollars for a million tokens.")

# By a setting's name: its label, and a hint.
LABELS: dict[str, tuple[str, str]] = {
    "timezone": (msg("Time zone"), msg("Schedules and dates use it.")),
    "usd": (msg("US dollars a day"), msg("Every model then needs a price, or runs fail.")),
    "tokens": (msg("Tokens a day"), msg("Such as 500k. It counts every model.")),
    "audience": (msg("Who reads you"), msg("Such as: engineers who build with language models.")),
    "voice": (msg("How you sound"), msg("Such as: plain and direct, with short paragraphs.")),
    "public_url": (
        msg("The desk’s address"),
        msg("As your phone reaches it. Without it, messages have no links."),
    ),
    "weekly_summary": (
        msg("Send a summary every Monday"),
        msg("What did well, what was learnt, how much was edited, and what it cost."),
    ),
    # A workflow
    "interests": (msg("Interests"), msg("What your readers care about, one on each line.")),
    "topics": (msg("The most articles in one run"), ""),
    "length": (msg("Length of an article"), msg("In Chinese characters or English words.")),
    "language": (msg("Language"), ""),
    "translate_to": (
        msg("Also make an edition in"),
        msg("One destination must be set to that language."),
    ),
    "formats": (msg("Kinds of article"), ""),
    "banned_words": (msg("Words never to use"), msg("One on each line.")),
    "categories": (msg("Your site’s categories"), msg("One on each line.")),
    "house_voice": (msg("Follow the style guide"), ""),
    "max_age": (msg("Leave out news older than"), msg("Such as 48h or 7d.")),
    "expire_after": (msg("Set unreviewed drafts aside after"), msg("Such as 48h or 7d.")),
    "destinations": (msg("Where drafts go"), msg("With none ticked, they go to all.")),
    # A model
    "model": (msg("The model’s name"), msg("Exactly as its provider writes it.")),
    "base_url": (msg("The provider’s address"), ""),
    "api_key": (msg("API key"), ""),
    "context": (msg("Tokens that it can read at once"), ""),
    "timeout": (msg("Give up after a silence of"), msg("Such as 90s or 10m.")),
    "protocol": (msg("How it calls tools"), ""),
    "prices.input": (msg("Price of input"), _PER_MILLION),
    "prices.output": (msg("Price of output"), _PER_MILLION),
    "prices.cached": (msg("Price of cached input"), _PER_MILLION),
    "style": (msg("Style of the covers"), ""),
    "size": (msg("Size in pixels"), ""),
    "price": (msg("US dollars for one picture"), ""),
    # A destination
    "url": (msg("The site's address"), ""),
    "user": (msg("User name"), ""),
    "password": (msg("Application password"), msg("Make one in WordPress, under Users > Profile.")),
    "route": (msg("How articles get there"), ""),
    "app_id": ("AppID", ""),
    "secret": ("AppSecret", ""),
    "folder": (msg("Folder"), msg("Inside the newsroom’s own folder.")),
    "release": (msg("Who releases an article"), ""),
    "transport": (msg("How to connect"), ""),
    "featured_image": (msg("Make the cover the featured image"), ""),
    "api_url": (msg("The address of the API"), msg("Change it only to go through a proxy.")),
    "publish": (
        msg("Publish by API once a person approves"),
        msg("For verified accounts. Followers get no message."),
    ),
    # Its house style
    "header": (msg("Above every article"), ""),
    "footer": (msg("Below every article"), msg("Such as a line about you, and your QR code.")),
    "byline": (msg("Byline"), msg("Such as: By Mei · Edited by Lin")),
    "author": (msg("Author"), msg("Shown under the title.")),
    "citations": (msg("Marks for sources"), ""),
    "theme": (msg("Theme"), ""),
    "comments": (msg("Who may comment"), ""),
    "read_more": (msg("“Read more” leads to"), ""),
}

_LANGUAGES = {"zh": msg("Chinese"), "en": msg("English")}

# By a setting's name: what its values are called. "" is for one that is not set.
CHOICES: dict[str, dict[str, str]] = {
    "language": {"": msg("No fixed language"), **_LANGUAGES},
    "translate_to": {"": msg("No other language"), **_LANGUAGES},
    "protocol": {
        "": msg("Find out automatically"),
        "tools": msg("By the provider’s own means"),
        "text": msg("In plain text"),
    },
    "release": {"review": msg("A person"), "auto": msg("Nobody, if the checks flag nothing")},
    "route": {"paste": msg("I copy and paste them"), "api": msg("Into the draft box, by API")},
    "transport": {"rest": "REST API", "xmlrpc": "XML-RPC"},
    "citations": {"paragraph": msg("After each paragraph"), "sentence": msg("After each sentence")},
    "theme": {"plain": msg("Plain"), "ink": msg("Ink"), "warm": msg("Warm")},
    "comments": {"everyone": msg("Everyone"), "followers": msg("Followers"), "off": msg("Nobody")},
    "formats": {
        "analysis": msg("Analysis"),
        "tutorial": msg("Tutorial"),
        "roundup": msg("Roundup"),
        "retelling": msg("Retelling"),
    },
}
