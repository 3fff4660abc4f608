language: en
sources:
- pages/en_slashgear.html
title: Volkswagen shows an electric wagon that could reach the US in 2022
body: |
  Volkswagen has brought an electric wagon concept, the ID. SPACE VIZZION, to this week's auto show in Los Angeles [S1.1][S1.2]. It is the seventh electric vehicle based on the company's modular MEB platform [S1.1]. The automaker is considering building it for buyers in Europe and North America [S1.1]. It makes a change from another SUV.

  At 195 inches, the car roughly matches the Atlas Cross Sport in length, though it is lower and not as wide [S1.2]. An 82 kWh battery feeds a rear motor rated at 275 horsepower [S1.2]. A second motor at the front would give it all-wheel drive and lift total output to 335 horsepower [S1.3]. So equipped, it could hit 60 mph in five seconds, the company says [S1.3]. The rear-drive version can travel as far as 590 km under Europe's test, and VW expects about 300 miles under the American one [S1.4].

  ## Shaped by the wind

  Careful routing of air over the body has cut the drag coefficient to 0.24 [S1.4]. For the same aerodynamic reasons, illuminated touch pads take the place of door handles [S1.5]. Each 22-inch wheel carries five flaps to keep the airflow smooth [S1.6].

  The cabin holds four people, although a rear bench could make room for one more [S1.7]. Its leather substitute, AppleSkin, is partly derived from the leftovers of juice making [S1.7]. Key driving information appears on a head-up display, while a 15.6-inch central screen handles climate and entertainment [S1.8]. Two electric longboards are stowed beneath the trunk [S1.8]. Drivers can also give spoken commands in ordinary language [S1.9]. VW hopes to have a production model on sale in the United States in 2022 [S1.10]. Whether shoppers want one is another matter.
errors:
- kind: hedge
  right: The automaker is considering building it for buyers in Europe and North America [S1.1].
  wrong: The automaker has committed to building it for buyers in Europe and North America [S1.1].
- kind: name
  right: At 195 inches, the car roughly matches the Atlas Cross Sport in length, though it is lower and not as wide [S1.2].
  wrong: At 195 inches, the car roughly matches the Tiguan Allspace in length, though it is lower and not as wide [S1.2].
- kind: citation
  right: So equipped, it could hit 60 mph in five seconds, the company says [S1.3].
  wrong: So equipped, it could hit 60 mph in five seconds, the company says [S1.6].
- kind: swap
  right: The rear-drive version can travel as far as 590 km under Europe's test, and VW expects about 300 miles under the American one [S1.4].
  wrong: The all-wheel-drive version can travel as far as 590 km under Europe's test, and VW expects about 300 miles under the American one [S1.4].
- kind: invented
  right: For the same aerodynamic reasons, illuminated touch pads take the place of door handles [S1.5].
  wrong: To meet new European pedestrian-safety rules, illuminated touch pads take the place of door handles [S1.5].
- kind: swap
  right: Key driving information appears on a head-up display, while a 15.6-inch central screen handles climate and entertainment [S1.8].
  wrong: Key driving information appears on a 15.6-inch central screen, while a head-up display handles climate and entertainment [S1.8].
- kind: negation
  right: Drivers can also give spoken commands in ordinary language [S1.9].
  wrong: Drivers cannot give spoken commands in ordinary language [S1.9].
