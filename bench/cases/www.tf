resource "aws_route53_record" "www" {
  zone_id = var.SIM_ROUTE53_ZONE_ID
  name    = "www.example.com"
  type    = "A"
  alias {
    name                   = local.serving.dns_name
    zone_id                = local.serving.zone_id
    evaluate_target_health = false
  }
}
