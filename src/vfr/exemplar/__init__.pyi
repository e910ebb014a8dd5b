from .method import ExemplarMethod as ExemplarMethod
from .method import pixel_method as pixel_method
