"""What the comparison knows of English and of engineering.

Spaces separate meanings, `|` separates spellings of one meaning and `_` joins a phrase. A spelling
with a capital counts only when it is written with one in mid-sentence: `Go`, not `go`.
"""

OPPOSITES = """
soft/hard plural/singular lazy|lazily/eager|eagerly small|tiny/large|big|huge high/low fast/slow
early/late hot/cold cheap/expensive strict/lenient|loose|relaxed static/dynamic explicit/implicit
horizontal|horizontally/vertical|vertically optimistic/pessimistic increase|raise/decrease|reduce
above/below top/bottom collapsed/expanded visible/hidden stateful/stateless nested/flattened
junior/senior inclusive/exclusive opt_in|off_by_default/opt_out|on_by_default
shared|share/dedicated|separate permanent|permanently|persistent/temporary|ephemeral online/offline
shallow/deep stable/experimental >/< allowlist|whitelist/denylist|blacklist imperative/past_tense
introvert/extrovert indoor/outdoor blocking/advisory|non_blocking enforced/unenforced upper/lower
newest|latest/oldest prefix/suffix active/suspended|inactive|archived|paused|on_hold
opened|is_open|are_open/closed server_side|on_the_server/client_side|in_the_browser|on_the_client
quiet|silent/loud|noisy mild/spicy thick/thin heavy/lightweight wet/dry upstairs/downstairs
north/south east/west older/younger better/worse
centralised|centralized/decentralised|decentralized|distributed
normalised|normalized/denormalised|denormalized self_hosted|in_house/outsourced|third_party|saas
single_tenant/multi_tenant portrait/landscape single_threaded/multi_threaded|multithreaded
composition/inheritance early_bird|morning_person/night_owl
next_to|alongside|colocated|beside/apart|separately serif/sans_serif wired/wireless alive/dead|died
succeed|succeeded|passing|passed/failed|failing global|globally/scoped won/lost easy/difficult
ahead_of_schedule|on_schedule|on_track|on_time/behind_schedule|overdue flaky|unreliable/reliable
fixed|resolved|solved/unresolved|still_open|still_broken
functional/object_oriented|oop lossy/lossless alone/roommate|flatmate|housemate simple/complex
"""

# Parts of one system. What is true of one says nothing of another.
SCOPES = (
    "production|prod staging development|dev local|locally sandbox preview qa",
    "frontend|front_end backend|back_end mobile desktop web cli",
    "unit integration e2e|end_to_end smoke",
)
# Likewise, but so often left unsaid that only naming two different ones matters.
ASPECTS = (
    "max|maximum|at_most|up_to|no_more_than|not_exceed|cap|limit|exceed"
    " min|minimum|at_least default",
    "start|begin|began|since|kick_off|open_at|open_from end|finish|close|until",
    "read write|wrote",
    "upload download",
    "at_work|for_work personal",
    "at_rest in_transit",
    "lint|linter format|formatter",
    "this_week next_week this_month next_month this_year next_year",
    "depart|leave arrive|land",
    "live|reside|based|move|relocate|settle|home|work_out_of born|birthday grew_up"
    " employer|work_at|work_for|work_in|employed",
    "inbound|incoming outbound|outgoing",
)
# What is true of someone's brother says nothing of that someone.
RELATIONS = """
wife husband spouse partner brother sister mother|mom|mum father|dad son daughter friend
colleague|coworker neighbour|neighbor
"""

SYNONYMS = """
pr|prs|pull_request|merge_request db|database|datastore config|configuration|configure|setting
doc|docs|documentation dependency|deps|package|library
deploy|deployment|release|ship|go_out|roll_out|rollout
expire|timeout|time_out|give_up|expiry|valid|last|ttl|lifetime|live_for|log_out
retain|retention|kept_for|purge|prune|delete_after|dropped_after|keep_for backup|back_up|snapshot
approve|approval|review|reviewer|sign_off retry|attempt
auth|authentication|login|authenticate|sign_in indent|indentation
test|spec|test_suite secret|credential meeting|meet user|i|me|my standup|stand_up
retro|retrospective timestamp|datetime timezone|time_zone
own|owner|maintain|maintainer|responsible|responsibility|in_charge|look_after|lead|led|head
manager|boss|report_to|line_manager memory|ram sign|signature like|love|enjoy|fan|adore
prefer|favourite|favorite|favour|favor|preference|of_choice answer|reply|response|respond
bill|invoice|pay|paid|payment price|cost|fee plan|tier|subscription delete|remove edit|modify|change
id|ids|identifier|primary_key error|exception|failure throw|thrown|raise_exception
child|kid|children car|drive|vehicle allergy|allergic due|deadline licence|license|licensed
money|amount|monetary log|logging|logger issue|ticket|bug replica|instance|pod|node_count
commit|check_in|check_into|in_git|version_control ci|pipeline migration|migrate|schema_change
separated|separator|delimiter customer|buyer|shopper fiscal|financial artifact|artefact|output
rubbish|trash|garbage|bin flight|fly alcohol|wine|beer|booze smoke|smoker|cigarette
wedding|get_married study|learn image|photo|picture site|website|webpage phone_number|mobile_number
holiday|vacation|pto trip|journey salary|wage|earn|income budget|spend wake|wake_up|get_up
bedtime|bed|sleep exercise|workout|work_out notify|notification|alert encrypt|encryption
validate|validation paginate|pagination generate|generator compile|compiler comment|commented
admin|administrator employee|staff|people company|firm shop|storefront rollback|roll_back|revert
throttle|rate_limit 2fa|mfa|two_factor|multi_factor type_hint|type_annotation lockfile|lock_file
age|old|aged appointment|booking|reservation explain|explanation ask|confirm|confirmation|check_with
launch|go_live purchase|buy|bought pixel|px biggest|largest colour|color film|movie
display|shown author|writer slo|service_level_objective founded|established hire|recruit
shift|rotation|rota lease|tenancy dose|dosage rebuild|rebuilt|regenerate dimension|dimensional
headquarters|hq|headquartered|head_office refresh|update uptime|availability|sla
"""

# Words that say how a fact is put, not what it is about.
FILLER = """
a an the this that these those it its we our us you your they their them she her he his there here
all any every each both some one only just also always usually now currently still please very
really too so then and or but as than of in on at to for from by with into onto via per under over
through against within about across inside out up off if when while where which who new own same
other anymore longer ever directly instead rather standard way thing everything everyone anything
anyone someone version number time s st nd rd th enough straight fully plenty up_to_date last_week
last_month last_year recently entirely full
actually generally typically normally mostly often regularly sometimes simply exactly roughly
approximately around nowadays well based whole total such lot
"""
# Nouns that one wording has and the next leaves out.
VAGUE = """
code project team file day environment|env entry period tool provider feature mode folder|directory
question person style system server service app|application branch size length|wide|width
character|char queue job channel endpoint variable|var repo|repository|codebase machine url|address
threshold location|venue choice policy
"""
AUXILIARIES = """
am is are was were be been being has have had do does did will would shall should must can may might
是 ist est
"""
LIGHT_VERBS = """
use run go get make keep put set take give need want require allow permit enable let fine ok okay
acceptable welcome mandatory store host serve listen target open happen hold held kept sit stay
follow send sent written wrote built handle manage pick choose chose switch adopt include add
provide return pin work done come talk point name named called schedule expose contain rely power
land locate install turn apply become remain accept track save treat place stick goes ran got took
taken post implement reach available receive inject mount pass look cut pull consume deliver select
contact say give carry complete kick load show bind bound offer stand hit fire made
perform occur take_place define specify ensure promise guarantee operate belong consist wear declare
"""

# Each is the denial of the word after its colon.
DENIALS = """
not|no|never|rarely|seldom|hardly|nobody|none|nothing|neither|cannot|no_longer|stop|quit|nicht|kein|nunca|不|没:
avoid|skip|omit|deprecated|abandon|forbid|forbidden|ban|prohibit|disallow|disable|optional:
turn_off|switch_off|left_out|leave_out|is_off|are_off|left_off|stay_off|false|off_limits|gave_up|gitignored|ignore|exclude:
given_up|denied|blocked|non|switched_off|turned_off|is_down|are_down|retired_from|paid_off|lack:
resigned|cancelled|canceled|discontinued|unable|unavailable|unreachable|stopped|abolished|waived:
hate|dislike|detest|loathe|not_stand:like plaintext|cleartext|unencrypted:encrypt unsigned:sign
unsupported:support unpinned:pin uncommented:comment untested:test unpaid:bill
immutable:edit sold:own unmaintained:own teetotal:alcohol
unnecessary|discouraged|reject|refuse|shut_down|decommissioned|stay_out|keep_out:
was_dropped|were_dropped|been_dropped|was_removed|were_removed|been_removed|obsolete|broken:
"""
CONTRASTS = "instead_of|rather_than|without|except|no_more"
# What follows these is given up, as far as the `to`, `for` or `with` that brings its successor.
CHANGES = "switch_from|move_from|migrate_from|change_from|upgrade_from|drop|ditch|replace"

# One may like, know or visit many things, so a second object is no rival to the first.
MANY = """
like know speak play support allergy visit eat drink learn tried bought went saw met attend watch
include contain add need emit depend integrate mentor contribute collect watch available block fan
fluent afraid member interested familiar compatible friend subscribe tested
"""
# A number after one of these names a thing, and is no value.
LABELS = "fact item note memory issue ticket step rule entry task record case phase option"

NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
TENS = {"fourteen": 14, "fifteen": 15, "sixteen": 16, "eighteen": 18, "twenty": 20, "thirty": 30}
TENS |= {"forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
COUNTS = {"once": "1", "twice": "2", "noon": "12:00", "midnight": "0:00"}
DAYS = "monday tuesday wednesday thursday friday saturday sunday"
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
MULTIPLES = {"hundred": 100, "k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9}
UNCOUNTED = "forever|indefinitely|unlimited|no_limit multiple|several"
UNITS = {
    "ms|millisecond|milliseconds": ("duration", 1),
    "s|sec|secs|second|seconds|秒": ("duration", 1000),
    "min|mins|minute|minutes": ("duration", 60_000),
    "h|hr|hrs|hour|hours": ("duration", 3_600_000),
    "d|day|days": ("duration", 86_400_000),
    "week|weeks": ("duration", 604_800_000),
    "fortnight": ("duration", 1_209_600_000),
    "month|months": ("duration", 2_592_000_000),
    "year|years": ("duration", 31_536_000_000),
    "kb|kilobytes": ("size", 10**3),
    "mb|megabytes": ("size", 10**6),
    "gb|gigabytes": ("size", 10**9),
    "tb|terabytes": ("size", 10**12),
    "%|percent": ("share", 1),
}

# Spellings that mean the same in any sentence, so that swapping them makes a duplicate. Not `prod`
# and `production`, which may be two branches.
SAME = """
not|never|do_not|does_not pr|pull_request prs|pull_requests postgres|postgresql kubernetes|k8s
must|has_to|have_to is|is_set_to use|uses prefer|prefers instead_of|rather_than favourite|favorite
hourly|every_hour daily|every_day nightly|every_night weekly|every_week monthly|every_month
is_called|is_named is_required|is_mandatory are_required|are_mandatory kept_for|retained_for
max|maximum repo|repository repos|repositories timezone|time_zone kids|children
need|require needs|requires starts|begins through|via stored_in|kept_in written_in|implemented_in
expire_after|expire_in expires_after|expires_in is_on|takes_place_on is_at|takes_place_at
"""
PARTICIPLES = (
    "write|written send|sent keep|kept build|built hold|held make|made pay|paid run cut set"
)
