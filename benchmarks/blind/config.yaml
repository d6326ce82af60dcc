limits: {time: 1, memory: 256}
problems:
  night_watch:
    title: Night Watch
    validator: testdata/night_watch/validator.py
  price_tag:
    title: Price Tag
    validator: testdata/price_tag/validator.py
  toll_roads:
    title: Toll Roads
    validator: testdata/toll_roads/validator.py
  carousel:
    title: Carousel
    validator: testdata/carousel/validator.py
    interactor: interactor/carousel/interactor.py
  gear_teeth:
    title: Gear Teeth
    validator: testdata/gear_teeth/validator.py
    interactor: interactor/gear_teeth/interactor.py
  buried_chest:
    title: Buried Chest
    validator: testdata/buried_chest/validator.py
    interactor: interactor/buried_chest/interactor.py
