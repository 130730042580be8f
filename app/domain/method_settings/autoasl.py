from app.domain.method_settings.base import MethodSettings


class AutoAslSettings(MethodSettings):
    pass
