# Faults for the durability tests.
