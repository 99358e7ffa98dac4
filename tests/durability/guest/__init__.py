"""Programs that run as root inside the virtual machine of machine.py. Never run one on a real system."""
