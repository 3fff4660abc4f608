language: en
sources:
- pages/en_spacenews.html
title: SpaceX and Blue Origin join NASA's moon delivery roster
body: |
  The contest to haul cargo to the moon is getting crowded. NASA said on Nov. 18 that five more firms had joined its Commercial Lunar Payload Services program, bringing the total to 14 [S1.1]. Three of the eight applicants missed out [S1.8]. The round was meant to draw in landers able to carry heavier loads [S1.2]. One such load is VIPER, a rover the agency wants to send in 2022 to hunt for ice at the lunar south pole [S1.2]. NASA's Steve Clarke said the expansion had come sooner than first intended [S1.2].

  ## Big and small

  SpaceX offered Starship, easily the biggest of the newcomers' vehicles [S1.3]. Its president, Gwynne Shotwell, said it will be able to set down as much as 100 metric tons [S1.3]. She said cargo-only landings might start in 2022 [S1.4]. Blue Origin is putting forward Blue Moon, which it first showed in May [S1.4]. Sierra Nevada could draw on its Dream Chaser technology for bigger payloads, according to executive John Roth [S1.5]. Ceres Robotics chief Michael Sims expects his firm's lander to be available from 2023 [S1.6]. Tyvak, known mainly for small satellites, intends to begin modestly and scale up [S1.7].

  A place on the list is no guarantee of a flight. Three of the original members won task orders in May [S1.8]. Two months on, OrbitBeyond told NASA it was dropping its order, citing internal business problems [S1.8]. The agency's eventual aim is two lunar deliveries a year [S1.9].
errors:
- kind: figure
  right: Three of the eight applicants missed out [S1.8].
  wrong: Three of the nine applicants missed out [S1.8].
- kind: negation
  right: NASA's Steve Clarke said the expansion had come sooner than first intended [S1.2].
  wrong: NASA's Steve Clarke said the expansion had come later than first intended [S1.2].
- kind: hedge
  right: She said cargo-only landings might start in 2022 [S1.4].
  wrong: She said cargo-only landings are firmly booked to start in 2022 [S1.4].
- kind: citation
  right: Blue Origin is putting forward Blue Moon, which it first showed in May [S1.4].
  wrong: Blue Origin is putting forward Blue Moon, which it first showed in May [S1.7].
- kind: name
  right: Sierra Nevada could draw on its Dream Chaser technology for bigger payloads, according to executive John Roth [S1.5].
  wrong: Sierra Nevada could draw on its New Shepard technology for bigger payloads, according to executive John Roth [S1.5].
- kind: speaker
  right: Ceres Robotics chief Michael Sims expects his firm's lander to be available from 2023 [S1.6].
  wrong: Tyvak's Marco Villa expects his firm's lander to be available from 2023 [S1.6].
- kind: swap
  right: Two months on, OrbitBeyond told NASA it was dropping its order, citing internal business problems [S1.8].
  wrong: Two months on, NASA told OrbitBeyond it was revoking its order, citing internal business problems [S1.8].
