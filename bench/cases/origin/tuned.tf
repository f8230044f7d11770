# The new origin is made before the old one goes.

resource "azurerm_cdn_frontdoor_custom_domain" "host" {
  for_each                 = toset(["www"])
  name                     = each.key
  cdn_frontdoor_profile_id = azurerm_cdn_frontdoor_profile.door.id
  host_name                = "${each.key}.example.net"
  tls {}
}

resource "azurerm_cdn_frontdoor_origin" "app" {
  name                           = var.step == 0 ? "east" : "west"
  cdn_frontdoor_origin_group_id  = azurerm_cdn_frontdoor_origin_group.app.id
  host_name                      = "app.example.org"
  certificate_name_check_enabled = true
  enabled                        = true
  lifecycle { create_before_destroy = true }
}

resource "azurerm_cdn_frontdoor_route" "all" {
  name                            = "all"
  cdn_frontdoor_endpoint_id       = azurerm_cdn_frontdoor_endpoint.web.id
  cdn_frontdoor_origin_group_id   = azurerm_cdn_frontdoor_origin_group.app.id
  cdn_frontdoor_origin_ids        = [azurerm_cdn_frontdoor_origin.app.id]
  cdn_frontdoor_custom_domain_ids = [azurerm_cdn_frontdoor_custom_domain.host["www"].id]
  link_to_default_domain          = false
  patterns_to_match               = ["/*"]
  supported_protocols             = ["Http", "Https"]
}
