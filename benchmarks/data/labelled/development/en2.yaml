language: en
sources:
- pages/en_thespacereview.html
title: Republicans press NASA to lean harder on its big rocket
body: |
  Some members of Congress are complaining that NASA's exploration plans make too little use of the Space Launch System and depend too heavily on commercial rockets [S1.3]. It is an unusual turn in an old argument. Cost and schedule problems have delayed the rocket's debut until late 2020 at the earliest, with 2021 more probable [S1.2]. Workers in New Orleans finished fitting four RS-25 engines to its core stage this month [S1.1]. Those engines are due to burn for eight minutes in a test around the middle of next year [S1.1].

  ## Too many launches?

  At a House hearing last week, Texas Republican Brian Babin argued that four decades of studies point to the need for a heavy-lift vehicle [S1.4]. He said he too was frustrated by the delays but thought it unwise to change course now [S1.6]. Under NASA's present design, each lunar lander could need up to three commercial launches [S1.6]. Doug Cooke, a former senior NASA official, told the same subcommittee in September that missions with fewer launches are likelier to succeed [S1.7]. He now works as a consultant, and SLS contractor Boeing is among his clients [S1.7]. In his view, two SLS flights would be enough for a landing, with no need for the Gateway [S1.8].

  Apollo 10 veteran Tom Stafford agreed with Cooke that eight launches would leave roughly even odds of success [S1.9][S1.10]. “Oh my,” replied Rep. Frank Lucas [S1.9][S1.10]. The other witness, retired aerospace executive Tom Young, said the government should acquire the landers itself rather than buy seats on them [S1.9][S1.11]. He also saw no persuasive case for the Gateway in the Moon program [S1.13]. Boeing, for its part, has proposed sending up an integrated lander on the rocket's Block 1B version [S1.20]. A rival team headed by Blue Origin has not said how many New Glenn launches its lander would take [S1.21]. The debate looks far from over.
errors:
- kind: name
  right: Workers in New Orleans finished fitting four RS-25 engines to its core stage this month [S1.1].
  wrong: Workers in Huntsville finished fitting four RS-25 engines to its core stage this month [S1.1].
- kind: hedge
  right: Those engines are due to burn for eight minutes in a test around the middle of next year [S1.1].
  wrong: Those engines have since burned for eight minutes in a test at the Stennis Space Center [S1.1].
- kind: negation
  right: He said he too was frustrated by the delays but thought it unwise to change course now [S1.6].
  wrong: He said he too was frustrated by the delays and thought it wise to change course now [S1.6].
- kind: citation
  right: He now works as a consultant, and SLS contractor Boeing is among his clients [S1.7].
  wrong: He now works as a consultant, and SLS contractor Boeing is among his clients [S1.4].
- kind: figure
  right: In his view, two SLS flights would be enough for a landing, with no need for the Gateway [S1.8].
  wrong: In his view, three SLS flights would be enough for a landing, with no need for the Gateway [S1.8].
- kind: speaker
  right: “Oh my,” replied Rep. Frank Lucas [S1.9][S1.10].
  wrong: “Oh my,” replied Rep. Brian Babin [S1.9][S1.10].
- kind: invented
  right: Boeing, for its part, has proposed sending up an integrated lander on the rocket's Block 1B version [S1.20].
  wrong: Boeing, for its part, has proposed sending up an integrated lander, developed with Aerojet Rocketdyne, on the rocket's Block 1B version [S1.20].
