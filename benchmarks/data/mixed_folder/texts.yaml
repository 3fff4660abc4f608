# Model-written files of an invented wholesaler, for benchmarks.judged.mixed_folder.

# It stands in the middle of the handbook, and contradicts a row of supplier-terms.xlsx.
planted: >-
  Drivers sometimes ask at the gate when their firm will see its money, and the answer is the same
  throughout the company, since we settle every haulier's bill within a fortnight of receiving it.

depots: [Ashby, Brackwell, Corsham, Dunmore, Elstow, Farleigh, Glenavon, Harwick, Ickford, Jedmoor]
# Each subject has what it deals with, one rule for each depot, and the least value of that rule.
subjects:
  Receiving goods: [[delivery notes, mixed pallets, the unloading bay, damaged cartons], "{depot} unloads at most {n} lorries in one morning.", 4]
  Cold rooms: [[door seals, temperature charts, the chiller units, dairy crates], "The cold room at {depot} holds {n} pallets.", 40]
  Stock counts: [[count sheets, slow-moving lines, the top racks, shelf labels], "{depot} counts its bonded stock every {n} days.", 20]
  Forklifts: [[battery chargers, worn tyres, the turning area, ignition keys], "There are {n} forklifts at {depot}.", 3]
  Fire safety: [[extinguishers, escape routes, the assembly point, alarm panels], "A drill should empty {depot} in {n} minutes.", 3]
  Visitors: [[visitor badges, spare jackets, the waiting room, signing-in sheets], "{depot} keeps {n} parking spaces for visitors.", 2]
  Waste: [[cardboard bales, broken glass, the skip yard, collection notes], "The skips at {depot} are emptied every {n} days.", 5]
  Returns: [[credit notes, opened cases, the quarantine cage, customers' photographs], "The returns cage at {depot} takes {n} cases.", 60]
  Order picking: [[picking lists, substitutions, the packing benches, handheld scanners], "Pickers at {depot} aim for {n} lines an hour.", 70]
  Cleaning: [[floor scrubbers, spill kits, the wash-down area, cleaning rotas], "Cleaners work {n} hours a week at {depot}.", 18]
  Pest control: [[bait stations, fly screens, the flour store, sighting reports], "{depot} has {n} bait stations.", 12]
  The yard: [[trailer locks, reversing mirrors, the gatehouse, wheel chocks], "The yard at {depot} has room for {n} trailers.", 6]
  First aid: [[dressings, accident forms, the rest room, eyewash bottles], "{depot} needs {n} trained first-aiders.", 2]
  Keys and alarms: [[key registers, alarm fobs, the side entrance, camera recordings], "{n} people hold keys to {depot}.", 3]
  Energy: [[meter readings, loading-door curtains, the boiler room, light sensors], "The roof at {depot} carries {n} solar panels.", 90]
  New starters: [[induction packs, safety boots, the training corner, buddy lists], "A newcomer at {depot} shadows a colleague for {n} shifts.", 4]
  Racking: [[upright guards, load notices, the narrow aisles, inspection tags], "{depot} has {n} aisles of racking.", 14]
  Trade counter: [[till rolls, sample packs, the collection desk, price tickets], "The till float at {depot} is £{n}.", 150]
  Bad weather: [[grit bins, sandbags, the access road, gutter guards], "{depot} stores {n} bags of grit.", 25]
  Records: [[archive boxes, signed dockets, the filing room, scanned copies], "The archive at {depot} has {n} shelves.", 30]
slots:
  who: [the shift leader, a new colleague, the duty manager, the late team, an agency worker, the stock clerk, a visiting auditor, the weekend crew]
  when: [before the morning rush, after a bank holiday, in the run-up to Christmas, on a wet afternoon, during a handover, when the phones are busy, at the end of a long week]
  why: [small faults grow when nobody owns them, customers notice long before we do, memory is a poor record, a tidy site is quicker to work in, guessing costs more than asking, the next shift inherits whatever is left]
  trouble: [a missed delivery, an awkward call from a customer, an afternoon of searching, a muddle in the paperwork, a queue at the gate, some wasted stock]
sentences:
  - "Experience at {depot} suggests that {a} and {b} are best looked at together, because {why}."
  - "It is easy to overlook {a} {when}, and {who} is often the first to find out."
  - "Colleagues who move here from other sites tend to be surprised by how much talk there is of {a}."
  - "When {who} is unsure about {a}, a short conversation usually spares everyone {trouble}."
  - "The story is still told of {trouble} that began with {a} and ended with {b}."
  - "Nobody expects perfection {when}, but a glance at {a} tells a good deal about how the day will go."
  - "Why dwell on {a}? Mostly because {why}."
  - "Some people like to begin with {a}, others with {b}, and either habit works if it is kept up."
  - "The layout of the building makes {a} harder to keep in view than one would wish."
  - "A note left for {who} about {b} is more useful when it says what was seen and what was tried."
  - "Photographs of {a} have settled more than one friendly argument at {depot}."
  - "Suggestions about {b} are welcome, and several of the best have come from {who}."
  - "Think of {a} as a sign of wider health: where care slips there, {trouble} is seldom far behind."
  - "Older hands remember when {b} got little attention, and they do not miss those days."
  - "There is a temptation {when} to leave {a} for later, although {why}."
  - "Walking round with {who} is a good way to learn how {a} can affect {b}."
  - "Much of this is common sense, yet common sense is in short supply {when}."
  - "If something about {b} looks odd, it probably is, and saying so has never embarrassed anyone."
  - "The team has tried several ways of organising {a}, and the plainest has lasted longest."
  - "Customers rarely see {b}, though they feel the result in {trouble} that never happens."
  - "Talking through {a} over tea has done more good than any poster."
  - "Seen through the eyes of {who}, the arrangements for {b} can seem fussy until the reason is explained."
  - "Neighbouring sites have borrowed ideas about {a} from {depot}, and have lent a few in return."
  - "Patience helps with {b}, particularly {when}."

text:
  board-minutes.md: |
    # Board meeting, 12 January 2027

    Present: Mira Osei (chair), Tom Lindqvist, Priya Nair.

    ## Decisions

    The board approved £184,000 to replace the roof at Dunmore. Work starts on 6 April 2027.
    Delivery stays free for orders over £250. The decision on electric vans is put off until June.

    ## Actions

    1. Tom to sign the roofing contract by 29 January.
    2. Priya to get three quotes for electric vans by 14 May.
  summer-notice.txt: |
    Summer hours at head office

    On Fridays in August, reception closes at 16:00. Couriers who come later should use the night box.
    The staff picnic is on 20 August 2027 in Elstow Park. Tell Dana Whitlock by 6 August if you are coming.
  goods-lift.md: |
    # Using the goods lift at head office

    The lift carries up to 2 tonnes. People must never ride in it.

    1. Check the weight on the pallet's label.
    2. Centre the load and close both gates.
    3. Send the lift, and phone the other floor.
  上海办事处通知.txt: |
    上海办事处搬迁通知

    上海办事处将于2027年3月15日迁至静安区新址，月租金为人民币38,000元。搬迁由陈晓负责。
    请各位同事在3月10日前把个人物品装箱。
  office-guide.html: |
    <html><title>Head office guide</title><body>
    <div class="menu"><a href="/">Home</a> | <a href="/news">News</a> | <a href="/people">People</a></div>
    <h1>Head office guide</h1><ul><li>Reception closes at 17:30.</li><li>The goods lift takes 2,000 kg at most.</li></ul>
    <table><tr><th>Room</th><th>Seats</th></tr><tr><td>Orchard</td><td>12</td></tr><tr><td>Granary</td><td>30</td></tr></table>
    </body></html>
  training-2027.csv: |
    Training plan 2027;;;
    ;;;
    Course;Date;Places;Cost
    Food hygiene;2027-02-09;24;£1,920
    Forklift refresher;2027-03-16;12;£3,840
    First aid;2027-05-11;16;£2,400
pdf:
  expenses-policy.pdf:
    - [Expenses policy 2027, Claims must reach Finance within 30 days of the journey., Mileage is paid at 45p a mile for cars.]
    - [A hotel may cost up to 120 pounds a night outside London., In London the limit is 180 pounds., Alcohol is never refunded.]
workbooks:
  supplier-terms.xlsx:
    Terms:
      - [Supplier terms in force for 2027]
      - []
      - [Supplier group, Payment due, Early discount, Next review]
      - [Growers, Net 21 days from invoice, 0.02, 2027-06-30]
      - [Packaging, Net 30 days from invoice, 0.015, 2027-09-30]
      - [Road freight carriers, Net 45 days from invoice, 0.01, 2027-03-31]
      - [Utilities, Direct debit, 0.0, 2027-12-31]
    Contacts:
      - [Supplier group, Buyer]
      - [Growers, Ines Duarte]
      - [Road freight carriers, Callum Reid]
  budget-2027.xls:
    Budget:
      - [Item, Budget in pounds, Change on 2026]
      - [Wages, 4120000, 0.04]
      - [Freight, 960000, 0.065]
      - [Dunmore roof, 184000]
