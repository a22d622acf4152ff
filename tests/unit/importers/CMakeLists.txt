sonde_unit_test(importers SOURCES test_importers.c USES sonde_formats)
