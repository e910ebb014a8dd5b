from .errors import GalleryError as GalleryError
from .errors import MediaError as MediaError
from .errors import ModelError as ModelError
from .errors import UsageError as UsageError
from .errors import VfrError as VfrError
